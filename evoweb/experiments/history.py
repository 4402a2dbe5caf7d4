"""A run's history as chunks of columns. Reading one again costs only the chunks added since."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar, cast

import numpy as np
from cachetools import LRUCache

from engine.records import Record, array_bytes, pack, unpack, unpacked_bytes
from engine.runner import History
from evoweb import memory_budget
from evoweb.experiments.keys import SECONDS, followed_columns
from evoweb.experiments.long_columns import ColumnFile, FileColumn, LongHistory
from evoweb.experiments.models import HistoryChunk, Run
from evoweb.storage.fields import read, size_of

CACHE_BYTES = 224 * 2**20
LONG_BYTES = 48 * 2**20  # a longer history is assembled in a file
DISK_TO_MEMORY = 16  # bytes of such a file that count as one in the cache
SMALL_CHUNK_BYTES = 2**18
STEPS_A_QUERY = 20_000  # of all the short runs that are read together

Chunk = tuple[int, bytes | memoryview]  # id and data
Stored = TypeVar("Stored", bound=Any)  # a run, or just its pk, experiment_id, step and revision


def pack_chunk(first: int, columns: History) -> bytes:
    """`columns` hold consecutive steps, from step `first` on."""
    return pack(
        {
            "first": first,
            "names": list(columns),
            "counters": [name for name, column in columns.items() if column.dtype.kind == "i"],
            "values": np.array(list(columns.values()), np.float64),
        }
    )


def merge_chunks(run: Run) -> None:
    """Join the small chunks of recent commits, so that a slow run does not leave one a step."""
    recent = HistoryChunk.objects.filter(run=run, settled=False)
    rows = recent.alias(size=size_of("data")).filter(size__lte=SMALL_CHUNK_BYTES).order_by("id")
    small = {
        pk: unpack(data)
        for pk, data in rows.values_list("id", "data")
        if unpacked_bytes(data) <= SMALL_CHUNK_BYTES
    }
    recent.filter(id__in=small).delete()
    recent.update(settled=True)
    groups: list[list[Record]] = []
    for chunk in small.values():
        if groups and _follows(chunk, groups[-1][-1]):
            groups[-1].append(chunk)
        else:
            groups.append([chunk])
    for alike in groups:
        merged = alike[0] | {"values": np.hstack([chunk["values"] for chunk in alike])}
        HistoryChunk.objects.create(run=run, settled=True, data=pack(merged))


def _follows(chunk: Record, before: Record) -> bool:
    return chunk["names"] == before["names"] and chunk["first"] == _end(before)


def _end(chunk: Record) -> int:
    return chunk["first"] + chunk["values"].shape[1]


class _Assembled:
    """Columns indexed by step, with room to grow. A cell that no chunk has filled is NaN."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.columns: dict[str, Any] = {}  # arrays; or, once there is a file, FileColumns
        self.file: ColumnFile | None = None
        self.room = 0
        self.first = 2**62
        self.revision = -1
        self.last_chunk = 0

    def catch_up(self, run: Stored, chunks: Iterable[Chunk] | None = None) -> bool:
        """`chunks` are all of the run's, if they have been fetched. Tells whether it was behind."""
        if self.revision >= run.revision:
            return False
        for pk, data in self._added(run) if chunks is None else chunks:
            memory_budget.require(unpacked_bytes(data))
            self._fill(unpack(data), run.step + 1)
            self.last_chunk = pk
        self.revision = run.revision
        return True

    def _added(self, run: Stored) -> Iterator[Chunk]:
        """A long run's come one at a time. Any that are merged meanwhile come again, later."""
        rows = HistoryChunk.objects.filter(run=run.pk).order_by("id")
        if run.step < STEPS_A_QUERY:
            yield from read(rows.filter(id__gt=self.last_chunk), "id", "data")
        else:
            while found := read(rows.filter(id__gt=self.last_chunk)[:1], "id", "data"):
                yield found.pop()

    def _fill(self, chunk: Record, steps: int) -> None:
        first, end = chunk["first"], _end(chunk)
        self._make_room(max(steps, end), len(self.columns.keys() | chunk["names"]))
        self.first = min(self.first, first)
        for name, values in zip(chunk["names"], chunk["values"], strict=True):
            if name not in self.columns:
                self.columns[name] = self._blank(self.room, name in chunk["counters"])
            self.columns[name][first:end] = values

    def _make_room(self, steps: int, columns: int) -> None:
        memory_budget.require(_working_bytes(steps, columns))
        if 8 * steps * columns > LONG_BYTES and not self.file:
            file = ColumnFile()
            self.columns = {name: file.column_of(array) for name, array in self.columns.items()}
            self.file = file
        if steps > self.room and not self.file:
            more = max(steps - self.room, self.room // 2)
            self.room += more
            for name, column in self.columns.items():
                blank = self._blank(more, column.dtype.kind == "i")
                self.columns[name] = np.concatenate([column, blank])

    def _blank(self, steps: int, is_counter: bool) -> Any:
        blank = 0 if is_counter else np.nan
        return FileColumn(self.file, blank) if self.file else np.full(steps, blank)

    @property
    def weight(self) -> int:
        on_disk = self.file.size // DISK_TO_MEMORY if self.file else 0
        return min(CACHE_BYTES, 4096 + array_bytes(self.columns) + on_disk)


_cache: LRUCache[tuple[object, int], _Assembled] = LRUCache(
    CACHE_BYTES, getsizeof=lambda assembled: assembled.weight
)
_cache_lock = threading.Lock()


def read_history(run: Run) -> tuple[History, np.ndarray]:
    """Read-only columns up to `run.step`, and the computing time at each row."""
    if run.step is None:
        return {}, np.empty(0)
    history = _read(run)
    if not history:
        raise Run.DoesNotExist("The run has just been deleted.")
    memory_budget.reserve(_working_bytes(run.step + 1, len(history)))
    seconds = history.pop(SECONDS)
    return history, seconds


def _working_bytes(steps: int, columns: int) -> int:
    """Requests share the history itself, and a chart draws one column against another."""
    return 8 * steps * min(columns, 2)


def read_columns(
    runs: Sequence[Stored], names: list[str] | None = None
) -> Iterator[tuple[Stored, History]]:
    """Those of the columns that each run has, SECONDS among them. Short runs share a query."""
    for group in _groups(runs):
        with _cache_lock:
            short = [run for run in group if run.step < STEPS_A_QUERY]
            unread = [run.pk for run in short if (run.experiment_id, run.pk) not in _cache]
        fetched: dict[int, list[Chunk]] = {pk: [] for pk in unread}
        rows = HistoryChunk.objects.filter(run__in=unread).order_by("id")
        for owner, pk, data in read(rows, "run", "id", "data") if unread else ():
            fetched[owner].append((pk, data))
        for run in group:
            if columns := _read(run, names, fetched.pop(run.pk, None)):
                memory_budget.reserve(8 * (run.step + 1) * len(names or ()))
                yield run, columns


def _groups(runs: Sequence[Stored]) -> Iterator[list[Stored]]:
    totals = np.cumsum([run.step + 1 for run in runs]) // STEPS_A_QUERY
    for _, group in groupby(zip(totals.tolist(), runs, strict=True), key=lambda pair: pair[0]):
        yield [run for _, run in group]


def _read(
    run: Stored, names: list[str] | None = None, chunks: list[Chunk] | None = None
) -> History:
    key = (run.experiment_id, run.pk)
    with _cache_lock:
        assembled = _cache.get(key) or _cache.setdefault(key, _Assembled())
    with assembled.lock:
        if assembled.catch_up(run, chunks):
            with _cache_lock:
                _cache[key] = assembled  # weighs it again
        rows, every = slice(assembled.first, run.step + 1), assembled.columns
        names = names or followed_columns(every, getattr(run, "spec", {}))
        columns = {name: every[name] for name in names if name in every}
        if assembled.file:
            return cast(History, LongHistory(columns, rows))
        history = {name: column[rows] for name, column in columns.items()}
    for column in history.values():
        column.flags.writeable = False
    return history
