"""Where a user's experiments stand in the queue, and how long they may take."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Count, F, Sum

from evoweb.experiments.models import Experiment, Run, overall_status
from evoweb.experiments.wording import rough_duration
from evoweb.jobs import turns
from evoweb.jobs.models import ACTIVE, Status, Worker

SECONDS_TO_STORE = 0.03  # what a run costs beyond its computing
LEAST_TO_GO_BY = 0.02  # of one run; until so much is done, the spec's own estimate stands


@dataclass
class Entry:
    """An experiment that has not ended."""

    id: UUID
    owner: int
    name: str
    estimate: float
    counts: Counter[str] = field(default_factory=Counter)
    progress_by_status: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0
    position: int | None = None  # of its next turn; None if no run of it is waiting
    seconds_left: float | None = None  # None if it is paused or held up, or no worker is alive
    is_held_up: bool = False  # by long steps, whose end nobody can tell

    @property
    def status(self) -> str:
        return overall_status(self.counts)

    @property
    def runs(self) -> int:
        return self.counts.total()

    @property
    def active(self) -> int:
        return sum(self.counts[status] for status in ACTIVE)

    @property
    def ended(self) -> int:
        return self.runs - self.active - self.counts[Status.PAUSED]

    @property
    def progress(self) -> float:
        begun = sum(self.progress_by_status.get(s, 0) for s in [*ACTIVE, Status.PAUSED])
        return (self.ended + begun) / self.runs

    @property
    def time_left(self) -> str:
        return "" if self.seconds_left is None else rough_duration(self.seconds_left)

    @property
    def work_left(self) -> float:
        """In seconds of one worker, at the pace of its runs so far."""
        done = sum(self.progress_by_status.values())
        each = self.seconds / done if done >= LEAST_TO_GO_BY else self.estimate
        to_do = self.active - sum(self.progress_by_status.get(status, 0) for status in ACTIVE)
        return each * max(to_do, 0) + SECONDS_TO_STORE * self.active


@dataclass
class Queue:
    """One user's view: of everyone else it holds only counts."""

    workers: int
    busy_workers: int
    entries: list[Entry]
    other_users: int
    other_experiments: int
    other_runs: int

    @property
    def is_held_up(self) -> bool:
        return any(entry.is_held_up for entry in self.entries)


def queue_for(owner_id: int, most: int = 200) -> Queue:
    every, workers = _entries(), Worker.objects.alive().count()
    _set_positions(every)
    own = [entry for entry in every.values() if entry.owner == owner_id]
    own.sort(key=lambda entry: (not entry.counts[Status.RUNNING], entry.position or len(every) + 1))
    if workers:
        _set_times(own[:most], list(every.values()), workers)
    others = [entry for entry in every.values() if entry.owner != owner_id and entry.active]
    return Queue(
        workers=workers,
        busy_workers=min(workers, sum(entry.counts[Status.RUNNING] for entry in every.values())),
        entries=own[:most],
        other_users=len({entry.owner for entry in others}),
        other_experiments=len(others),
        other_runs=sum(entry.active for entry in others),
    )


def progress_of(experiment: Experiment) -> Entry | None:
    every, workers = _entries(), Worker.objects.alive().count()
    entry = every.get(experiment.pk)
    if entry and workers:
        _set_times([entry], list(every.values()), workers)
    return entry


def time_for(work: float, runs: int, owner_id: int) -> tuple[float, int]:
    """How long a new batch would take beside what is queued, and on how many workers."""
    new = Entry(UUID(int=0), owner_id, "", work / runs, Counter({Status.QUEUED.value: runs}))
    workers = max(1, Worker.objects.alive().count())
    _set_times([new], [new, *_entries().values()], workers)
    return new.seconds_left or 0.0, workers


def _entries() -> dict[UUID, Entry]:
    unended = (
        Run.objects.filter(status__in=[*ACTIVE, Status.PAUSED]).order_by().values("experiment")
    )
    named = Experiment.objects.filter(pk__in=unended).values_list("pk", "owner", "name", "estimate")
    entries = {row[0]: Entry(*row) for row in named}
    runs = Run.objects.filter(experiment__in=unended).order_by().values_list("experiment", "status")
    spent = Sum(F("seconds") + F("epilogue_seconds"))
    for pk, status, count, progress, seconds in runs.annotate(
        Count("pk"), Sum("progress"), spent=spent
    ):
        if entry := entries.get(pk):
            entry.counts[status], entry.progress_by_status[status] = count, progress
            entry.seconds += seconds
    _mark_held_up(entries.values())
    return {pk: entry for pk, entry in entries.items() if entry.runs}


def _mark_held_up(entries: Iterable[Entry]) -> None:
    workers = list(Worker.objects.alive())
    for entry in entries:
        if workers and entry.status == Status.QUEUED:
            entry.is_held_up = all(w.is_full or entry.owner in w.skipped_owners for w in workers)


def _set_positions(entries: dict[UUID, Entry]) -> None:
    """Every user's first experiment has a turn before anyone's second."""
    by_owner: dict[int, list[Entry]] = defaultdict(list)
    for pk in turns.in_turn().values_list("pk", flat=True):
        if pk in entries:
            by_owner[entries[pk].owner].append(entries[pk])
    rounds = [(turn, entry) for own in by_owner.values() for turn, entry in enumerate(own)]
    for position, (_, entry) in enumerate(sorted(rounds, key=lambda pair: pair[0]), 1):
        entry.position = position


def _set_times(wanted: list[Entry], every: list[Entry], workers: int) -> None:
    """While one gets its work done, each rival gets as much, or all that it needs."""
    works: dict[int, list[float]] = defaultdict(list)
    for entry in every:
        works[entry.owner].append(entry.work_left)
    totals = [sum(own) for own in works.values()]
    for entry in wanted:
        if entry.active and not entry.is_held_up:
            left = entry.work_left
            of_its_owner = sum(min(left, work) for work in works[entry.owner])
            of_everyone = sum(min(of_its_owner, total) for total in totals)
            entry.seconds_left = max(of_everyone / workers, left / entry.active)
