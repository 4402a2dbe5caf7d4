"""The columns of a long history. They stay in a temporary file, and are read one at a time."""

import os
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

RECENT_COLUMNS = 8


class ColumnFile:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self.file.close)
        self.size = 0

    def append(self, values: np.ndarray) -> int:
        """Gives the offset that they are at."""
        offset = self.file.seek(self.size)
        self.file.write(np.ascontiguousarray(values).data)
        self.file.flush()
        self.size += values.nbytes
        return offset

    def column_of(self, array: np.ndarray) -> "FileColumn":
        column = FileColumn(self, 0 if array.dtype.kind == "i" else np.nan)
        column[0 : len(array)] = array
        return column


class FileColumn:
    """Is written and read by slices, as an array that is `blank` at first would be."""

    def __init__(self, file: ColumnFile, blank: float) -> None:
        self.file, self.blank = file, blank
        self.dtype = np.asarray(blank).dtype
        self.pieces: list[tuple[int, int, int]] = []  # first step, end, and offset in the file

    def __setitem__(self, steps: slice, values: np.ndarray) -> None:
        self.pieces.append((steps.start, steps.stop, self.file.append(values.astype(self.dtype))))

    def __getitem__(self, steps: slice) -> np.ndarray:
        column = np.full(steps.stop, self.blank)
        for first, end, offset in self.pieces:
            os.preadv(self.file.file.fileno(), [column[first:end].data], offset)
        column.flags.writeable = False
        return column[steps]


class LongHistory(Mapping[str, np.ndarray]):
    def __init__(self, columns: Mapping[str, FileColumn], steps: slice) -> None:
        self._names = dict.fromkeys(columns)
        self._read = lru_cache(RECENT_COLUMNS)(lambda name: columns[name][steps])

    def __getitem__(self, name: str) -> np.ndarray:
        return self._read(name)

    def pop(self, name: str) -> np.ndarray:
        del self._names[name]
        return self._read(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
