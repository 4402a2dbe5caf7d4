"""A reply that is written once, to a file without a name, while any number of requests read it."""

import io
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

MAX_FILE_BYTES = 2 * 2**30
LEFT_FREE_BYTES = 512 * 2**20  # the database may be on the same disk
PATIENCE_SECONDS = 60  # with a reader that holds up the writer


class Head(NamedTuple):
    status: int
    headers: list[tuple[str, str]]


class Abandoned(Exception):
    """Nobody is reading any more."""


class Spool:
    """Once the file can grow no more, it *overflows*: each further piece waits for the readers."""

    def __init__(self) -> None:
        self.head: Head | None = None
        self.size = 0
        self.has_overflowed = self.has_ended = False
        self.failure: Exception | None = None
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._file.close)
        self._in_file = 0
        self._latest = b""  # the last piece of an overflow
        self._readers: weakref.WeakSet[Reader] = weakref.WeakSet()
        self._changed = threading.Condition()

    def begin(self, head: Head) -> None:
        with self._changed:
            self.head = head
            self._changed.notify_all()

    def append(self, piece: bytes) -> None:
        is_in_file = not self.has_overflowed and self._write(piece)
        with self._changed:
            if is_in_file:
                self._in_file += len(piece)
            else:
                self.has_overflowed = True
                self._changed.notify_all()
                if not self._changed.wait_for(self._is_all_read, PATIENCE_SECONDS):
                    raise Abandoned
                self._latest = piece
            if not self._readers:
                raise Abandoned
            self.size += len(piece)
            self._changed.notify_all()

    def end(self, failure: Exception | None = None) -> None:
        with self._changed:
            self.has_ended, self.failure = True, failure
            self._changed.notify_all()

    def open(self) -> "Reader | None":
        """None if the whole reply is not to be had."""
        with self._changed:
            if self.has_overflowed or self.failure:
                return None
            self._readers.add(reader := Reader(self))
            return reader

    def wait(self, until: Callable[[], object], seconds: float | None = None) -> None:
        """Or until the end. Raises the failure, if that is how it ended."""
        with self._changed:
            self._changed.wait_for(lambda: self.has_ended or until(), seconds)
        if self.failure:
            raise self.failure

    def read(self, reader: "Reader", most: int) -> bytes:
        self.wait(lambda: reader.position < self.size)
        with self._changed:
            if (left := self._in_file - reader.position) > 0:
                piece = os.pread(self._file.fileno(), min(most, left), reader.position)
            else:
                piece = self._latest[len(self._latest) - (self.size - reader.position) :][:most]
            reader.position += len(piece)
            self._changed.notify_all()
        return piece

    def forget(self, reader: "Reader") -> None:
        with self._changed:
            self._readers.discard(reader)
            self._changed.notify_all()

    def _write(self, piece: bytes) -> bool:
        free = shutil.disk_usage(tempfile.gettempdir()).free
        has_room = len(piece) <= min(MAX_FILE_BYTES - self.size, free - LEFT_FREE_BYTES)
        return has_room and self._file.write(piece) == len(piece)

    def _is_all_read(self) -> bool:
        return all(reader.position == self.size for reader in self._readers)


class Reader(io.RawIOBase):
    """One request's place in a spool. A read waits for what is still to be written."""

    def __init__(self, spool: Spool) -> None:
        self.spool, self.position = spool, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.spool.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        piece = self.spool.read(self, len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        self.spool.forget(self)
        super().close()
