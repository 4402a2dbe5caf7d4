"""A stored run as an engine Result. Each part is read when it is first needed.

What the present audience may not see is left out here, so that no chart can disclose it.
"""

import threading
from collections.abc import Iterator, Mapping
from functools import cached_property

from cachetools import LRUCache, cached

from engine.records import Record, array_bytes, unpack, unpacked_bytes
from engine.result import NotKept, Result
from engine.spec import stored_spec
from evoweb import memory_budget
from evoweb.audience import audience
from evoweb.experiments.history import read_history
from evoweb.experiments.models import Checkpoint, Ensemble, Population, Run
from evoweb.storage.fields import read_one, stream


def result(run: Run) -> Result | None:
    """None until the run's first commit. `at` raises NotKept where a replay is needed."""
    return None if run.step is None else StoredResult(run)


def kept_steps(run: Run) -> list[int]:
    """The generations that never need a replay. Empty if the report describes every step."""
    return _indices(run, replayed=False)


def model_file(run: Run) -> bytes | None:
    return _reserved(read_one(Ensemble.objects.filter(run=run), "model"))


def model_pieces(run: Run) -> Iterator[bytes] | None:
    return stream(Ensemble.objects.filter(run=run), "model")


def checkpoint(run: Run) -> Record | None:
    """Where a runner goes on from. None until the run's first commit."""
    return None if run.step is None else unpack(Checkpoint.objects.get(run=run).data)


def _reserved(data: bytes | None) -> bytes | None:
    """A packed record, once the request has room to unpack it."""
    memory_budget.reserve(0 if data is None else unpacked_bytes(data))
    return data


def _indices(run: Run, **only: bool) -> list[int]:
    rows = Population.objects.filter(run=run, index__lte=run.step or 0, **only)
    return list(rows.order_by("index").values_list("index", flat=True))


class Generations(Mapping[int, Record]):
    """Kept generations, and those replayed lately, in order."""

    def __init__(self, run: Run) -> None:
        self.run, self.sees_rows = run, audience().sees_rows
        self.only = {} if audience().is_owner else {"replayed": False}
        self.loaded: dict[int, Record] = {}

    @cached_property
    def indices(self) -> list[int]:
        return _indices(self.run, **self.only)

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices)

    def __len__(self) -> int:
        return len(self.indices)

    def __contains__(self, index: object) -> bool:
        return index in self.indices

    def __getitem__(self, index: int) -> Record:
        if index not in self.loaded:
            rows = Population.objects.filter(run=self.run, index=index, **self.only)
            data = _reserved(read_one(rows, "data"))
            if data is None:  # a live run may thin it out at any moment
                raise NotKept(index)
            record = unpack(data)
            self.loaded[index] = record if self.sees_rows else _without_rows(record)
        return self.loaded[index]


def _without_reading(record: Record) -> Record:
    """How a table was read includes the words that stood among its numbers."""
    inner = {key: _without_reading(record[key]) for key in ("encoding", "front") if key in record}
    return {key: part for key, part in record.items() if key != "reading"} | inner


def _without_rows(record: Record) -> Record:
    from engine.ensembles.report import without_cells  # the learners are slow to import
    from engine.tabular.rare_categories import masked_report

    record = _without_reading(record)
    if "sketches" in record:
        return without_cells(record)
    record = masked_report(record) if record.get("rare") else record
    return {key: part for key, part in record.items() if key != "rows"}


@cached(
    LRUCache(256 * 2**20, getsizeof=lambda report: 65_536 + array_bytes(report)),
    key=lambda run: (run.experiment_id, run.pk, run.revision),
    lock=threading.Lock(),
)
def _report(run: Run) -> Record:
    data = _reserved(read_one(Ensemble.objects.filter(run=run), "report"))
    return {} if data is None else unpack(data)


class StoredResult(Result):
    def __init__(self, run: Run) -> None:
        self.run = run
        self.settings = stored_spec(run.spec)
        self.summary = run.shown_summary
        self.history, self.seconds = read_history(run)
        self.kept = Generations(run)
        self.rows_withheld = not audience().sees_rows

    @cached_property
    def report(self) -> Record:  # type: ignore[override]
        return _without_rows(_report(self.run)) if self.rows_withheld else _report(self.run)

    @cached_property
    def model_record(self) -> Record | None:  # type: ignore[override]
        data = None if self.rows_withheld else model_file(self.run)
        return None if data is None else unpack(data)
