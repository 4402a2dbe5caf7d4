"""Opens a bundle, which is untrusted. Each size is checked before the memory for it is taken."""

import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pydantic_core import from_json

from engine.errors import InputError
from engine.spec import naming_the_field
from engine.text import check_text
from evoweb import memory_budget
from evoweb.bundles import manifest as m
from evoweb.datasets.actions import require_memory_to_read
from evoweb.experiments.arms import MAX_RUNS

MAX_ENTRIES = 3 * MAX_RUNS
MEMORY_A_BYTE = 8  # unpacked
DIRECTORY_ENTRY = b"PK\x01\x02"


class Bundle:
    def __init__(self, data: bytes) -> None:
        with _as_damage():
            if data.count(DIRECTORY_ENTRY) > MAX_ENTRIES:
                raise ValueError("it holds too many files")
            self.archive = zipfile.ZipFile(io.BytesIO(data))
            self.unpacked_bytes = sum(entry.file_size for entry in self.archive.infolist())
            if self.unpacked_bytes > m.MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over {m.MAX_UNPACKED_BYTES >> 20} MB")
        memory_budget.reserve(MEMORY_A_BYTE * self.unpacked_bytes)
        with _as_damage():
            document = from_json(self._read(m.MANIFEST, m.MAX_MANIFEST_BYTES))
            json.dumps(document, allow_nan=False)  # it is stored as strict JSON
            check_text(document)
            version = document["format"]
        if version not in (1, m.FORMAT):
            raise InputError(f"it has format {version!r:.20}. Upgrade evoweb to open it.", "file")
        with naming_the_field(m.MANIFEST):
            self.manifest = m.Manifest.model_validate(document)
        for place, table in enumerate(self.manifest.every_table):
            if table.options is not None:  # now, before the first of them is stored
                require_memory_to_read(self.table(place))

    def table(self, place: int) -> bytes:
        with _as_damage():
            return self._read(m.table_entry(place), m.MAX_FILE_BYTES)

    def history(self, place: int) -> np.ndarray:
        """(columns, steps). The type is fixed, and the header must agree with the bytes."""
        columns, name = self.manifest.runs[place].columns, m.history_entry(place)
        with _as_damage():
            data = self._read(name, m.MAX_UNPACKED_BYTES)
            file = io.BytesIO(data)
            np.lib.format.read_magic(file)
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
            is_table = len(shape) == 2 and shape[0] == len(columns) and shape[1] > 0
            is_whole = 8 * math.prod(shape) == len(data) - file.tell()
            if dtype != "<f8" or by_column or not (is_table and is_whole):
                raise ValueError(f"{name} is not {len(columns)} rows of float64")
            return np.frombuffer(data, "<f8", offset=file.tell()).reshape(shape)

    def _read(self, name: str, limit: int) -> bytes:
        entry = self.archive.getinfo(name)
        if entry.file_size > limit:
            raise ValueError(f"{name} unpacks to over {limit >> 20} MB")
        # zipfile holds only these two methods to the size that is asked for.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is not packed with Deflate")
        with self.archive.open(entry) as file:
            return file.read(entry.file_size)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, zlib, numpy and the JSON parser object in many ways
        reason = f"this is not an evoweb bundle, or it is damaged ({str(error)[:200]})."
        raise InputError(reason, "file") from None
