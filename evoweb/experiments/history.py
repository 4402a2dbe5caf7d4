"""A run's history as chunks of columns. Reading one again costs only the chunks added since."""

import threading
from itertools import groupby

import numpy as np
from cachetools import LRUCache

from engine.records import Record, array_bytes, pack, unpack
from engine.runner import History
from evoweb.experiments.models import HistoryChunk, Run

SECONDS = "\0seconds"  # travels with the columns, but is no part of the history
CACHE_BYTES = 512 * 2**20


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

    def catch_up(self, run: Run) -> None:
        if self.revision >= run.revision:
            return
        added = HistoryChunk.objects.filter(run=run, id__gt=self.last_chunk).order_by("id")
        self._make_room((run.step or 0) + 1)
        for pk, data in added.values_list("id", "data"):
            self._fill(unpack(data))
            self.last_chunk = pk
        self.revision = run.revision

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
    key = (run.experiment_id, run.pk)
    with _cache_lock:
        assembled = _cache.setdefault(key, _Assembled())
    with assembled.lock:
        assembled.catch_up(run)
        rows = slice(assembled.first, run.step + 1)
        history = {name: column[rows] for name, column in assembled.columns.items()}
        with _cache_lock:
            _cache[key] = assembled  # weighs it again
    if not history:
        raise Run.DoesNotExist("The run has just been deleted.")
    for column in history.values():
        column.flags.writeable = False
    seconds = history.pop(SECONDS)
    return history, seconds
