"""A run's history as chunks of columns. Reading one again costs only the chunks added since."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from engine.records import Record, array_bytes, pack, unpack
from engine.runner import History
from evoweb.experiments.keys import SECONDS
from evoweb.experiments.models import HistoryChunk, Run
from evoweb.storage.fields import read

CACHE_BYTES = 512 * 2**20
STEPS_A_QUERY = 500_000  # of all the short runs that are read together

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
    """Join the chunks of recent commits, so that a slow run does not leave one for each step."""
    recent = HistoryChunk.objects.filter(run=run, settled=False)
    chunks = [unpack(data) for data in recent.order_by("id").values_list("data", flat=True)]
    recent.delete()
    for _, group in groupby(chunks, key=lambda chunk: chunk["names"]):
        alike = list(group)
        merged = alike[0] | {"values": np.hstack([chunk["values"] for chunk in alike])}
        HistoryChunk.objects.create(run=run, settled=True, data=pack(merged))


class _Assembled:
    """Columns indexed by step, with room to grow. A cell that no chunk has filled is NaN."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.columns: History = {}
        self.room = 0
        self.first = 2**62
        self.revision = -1
        self.last_chunk = 0

    def catch_up(self, run: Stored, chunks: Iterable[Chunk] | None = None) -> bool:
        """`chunks` are all of the run's, if they have been fetched. Tells whether it was behind."""
        if self.revision >= run.revision:
            return False
        if chunks is None:
            added = HistoryChunk.objects.filter(run=run.pk, id__gt=self.last_chunk)
            chunks = read(added.order_by("id"), "id", "data")
        self._make_room((run.step or 0) + 1)
        for pk, data in chunks:
            self._fill(unpack(data))
            self.last_chunk = pk
        self.revision = run.revision
        return True

    def _fill(self, chunk: Record) -> None:
        first, end = chunk["first"], chunk["first"] + chunk["values"].shape[1]
        self.first = min(self.first, first)
        self._make_room(end)
        for name, values in zip(chunk["names"], chunk["values"], strict=True):
            if name not in self.columns:
                self.columns[name] = np.full(self.room, 0 if name in chunk["counters"] else np.nan)
            self.columns[name][first:end] = values

    def _make_room(self, steps: int) -> None:
        if steps <= self.room:
            return
        more = max(steps - self.room, self.room // 2)
        self.room += more
        for name, column in self.columns.items():
            blank = np.full(more, 0 if column.dtype.kind == "i" else np.nan)
            self.columns[name] = np.concatenate([column, blank])


_cache: LRUCache[tuple[object, int], _Assembled] = LRUCache(
    CACHE_BYTES,
    getsizeof=lambda assembled: min(CACHE_BYTES, 4096 + array_bytes(assembled.columns)),
)
_cache_lock = threading.Lock()


def read_history(run: Run) -> tuple[History, np.ndarray]:
    """Read-only columns up to `run.step`, and the computing time at each row."""
    if run.step is None:
        return {}, np.empty(0)
    history = _read(run)
    if not history:
        raise Run.DoesNotExist("The run has just been deleted.")
    seconds = history.pop(SECONDS)
    return history, seconds


def read_columns(
    runs: Sequence[Stored], names: list[str] | None = None
) -> Iterator[tuple[Stored, History]]:
    """Those of the columns that each run has, SECONDS among them. Short runs share a query."""
    for group in _groups(runs):
        with _cache_lock:
            unread = [run.pk for run in group if (run.experiment_id, run.pk) not in _cache]
        fetched: dict[int, list[Chunk]] = {pk: [] for pk in unread}
        rows = HistoryChunk.objects.filter(run__in=unread).order_by("id")
        for owner, pk, data in read(rows, "run", "id", "data") if unread else ():
            fetched[owner].append((pk, data))
        for run in group:
            if columns := _read(run, names, fetched.pop(run.pk, None)):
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
        rows, columns = slice(assembled.first, run.step + 1), assembled.columns
        history = {name: columns[name][rows] for name in names or columns if name in columns}
    for column in history.values():
        column.flags.writeable = False
    return history
