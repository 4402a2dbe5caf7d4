"""What a worker does once it is awake: claim, compute and commit, until no work is left."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist

from engine.errors import InputError
from engine.kernels import computing_time
from engine.runner import Runner, Slice
from evoweb.experiments.models import Run
from evoweb.experiments.tables import table_of
from evoweb.jobs import background, islands, leases, turns
from evoweb.jobs.commits import commit, limit_of, resumed
from evoweb.jobs.models import Island, Leased
from evoweb.operations import disk, troubles

SLICE_SECONDS = 0.25  # between looks at what else is waiting; also to a run's first commit
COMMIT_SECONDS = 1.0
LONGEST_COMMIT_SECONDS = 30.0
JOB_SECONDS = 1.0
KEPT_BY_LATER_REPLICATES = 32  # generations; they are compared, and seldom looked at one by one
WORK_PER_OVERHEAD = 10  # saving and loading should each cost at most a tenth of the time

log = logging.getLogger(__name__)


class Shift:
    """By itself it can stop only between steps. `child.py` puts it under a supervisor."""

    def __init__(self) -> None:
        self.holding: list[Leased] = []  # a run or an island, and a job that is done meanwhile
        self.skipped = turns.NOBODY
        self.stopping = threading.Event()

    def report(self) -> None:
        """Called between steps, and whenever `holding` changes."""

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        """Around steps that have so much computing time left."""
        yield

    def work(self) -> None:
        while not self.must_stop():
            did_jobs = self.do_jobs()
            if work := turns.claim(self.skipped):
                self.serve(work)
            elif not did_jobs:
                return

    def serve(self, first: Run | Island) -> None:
        """An experiment's turn is a length of time, so short runs get as much as a long one."""
        turn_end = time.monotonic() + settings.TURN_SECONDS
        work: Run | Island | None = first
        while work:
            self.take(work, turn_end)
            self.do_jobs()
            is_over = self.must_stop() or time.monotonic() >= turn_end
            if is_over or turns.newcomer_waits(self.skipped):
                return
            work = turns.claim_from(first.experiment)

    def must_stop(self) -> bool:
        return self.stopping.is_set() or disk.nearly_full()

    def take(self, work: Run | Island, turn_end: float = math.inf) -> None:
        with self.hold(work):
            if isinstance(work, Island):
                islands.compute(work, self.attendant(work), self.time_limit)
            elif islands.is_spread(work):
                islands.coordinate(work, self.time_limit)
            else:
                return Turn(self, work, turn_end).take()
        return islands.gather()

    def attendant(self, island: Island) -> Callable[[], None]:
        """What a stretch does between generations: it lets jobs by, and gives up when told to."""
        next_look = time.monotonic() + SLICE_SECONDS

        def attend() -> None:
            nonlocal next_look
            if time.monotonic() < next_look:
                return
            self.report()
            if self.stopping.is_set() or not leases.is_wanted(island):
                leases.release(island)
                raise leases.LeaseLost
            with self.time_limit(None):
                self.do_jobs()
            next_look = time.monotonic() + SLICE_SECONDS

        return attend

    def do_jobs(self) -> bool:
        """For about a second at most, so that a long job and a run share the worker."""
        deadline, did_any = time.monotonic() + JOB_SECONDS, False
        while time.monotonic() < deadline and (job := turns.claim_job(self.skipped)):
            with self.hold(job):
                background.perform(job)
            did_any = True
        return did_any

    @contextmanager
    def hold(self, work: Leased) -> Iterator[None]:
        log.info("Took %s", work)
        self.holding.append(work)
        try:
            self.report()
            yield
        except leases.LeaseLost:
            log.info("Lost %s", work)
        except ObjectDoesNotExist:
            leases.fail(work, InputError("Something that it needs has been deleted."))
        except Exception as error:
            trouble = troubles.trouble_behind(error)
            if trouble is troubles.NO_ANSWER:
                raise  # no fault of the run's: its lease ends, and it goes on later
            leases.fail(work, InputError(trouble.reason) if trouble else error)
        finally:
            self.holding.remove(work)
            self.report()


class Turn:
    """One worker's time with one run: until the run ends, or until it should make way."""

    def __init__(self, shift: Shift, run: Run, turn_end: float = math.inf) -> None:
        began = computing_time()
        self.shift, self.run = shift, run
        table = table_of(run)
        with shift.time_limit(limit_of(run) if run.step is None else None):
            self.runner = resumed(run, table, Runner)
        loading = computing_time() - began
        if run.replicate:
            self.runner.capacity = min(self.runner.capacity, KEPT_BY_LATER_REPLICATES)
        self.fair_end = max(turn_end, time.monotonic() + WORK_PER_OVERHEAD * loading)
        # An early commit is for the first chart. Most of what it stores is thinned out again.
        is_watched = not Run.objects.filter(experiment=run.experiment_id, pk__lt=run.pk).exists()
        self.next_commit = 0.0 if is_watched else time.monotonic() + 2 * COMMIT_SECONDS
        self.last_saving = 0.0
        self.saw_newcomer = False

    def take(self) -> None:
        slices: list[Slice] = []
        while True:
            is_at_risk = self.advance(slices)
            if self.runner.stop_reason:
                self.save(slices)
                return log.info("Finished %s at step %s", self.run, self.run.step)
            if not leases.is_wanted(self.run):  # a large run commits only now and then
                raise leases.LeaseLost
            if self.shift.must_stop() or self.should_make_way():
                self.save(slices)
                turns.record_turn(self.run.experiment_id)
                return leases.release(self.run)
            if is_at_risk or time.monotonic() >= self.next_commit:
                self.save(slices)
                slices = []
            self.shift.do_jobs()

    def advance(self, slices: list[Slice]) -> bool:
        """Add a slice. True if the next may be cut off by `max_seconds`, and this one lost too."""
        runner, left = self.runner, self.runner.seconds_left
        is_first = left is not None and runner.state is None
        with self.shift.time_limit(left):
            slices.append(runner.advance(0 if is_first else SLICE_SECONDS))
        self.shift.report()
        if left is None or runner.seconds_left is None:
            return False
        return is_first or runner.seconds_left < left - runner.seconds_left

    def save(self, slices: list[Slice]) -> None:
        began = computing_time()
        commit(self.run, self.runner, slices)
        saving = computing_time() - began
        # The lesser of two, because a first save also pays for imports.
        pause = max(COMMIT_SECONDS, WORK_PER_OVERHEAD * min(saving, self.last_saving))
        self.next_commit = time.monotonic() + min(pause, LONGEST_COMMIT_SECONDS)
        self.last_saving = saving

    def should_make_way(self) -> bool:
        own, skipped = self.run.experiment_id, self.shift.skipped
        if time.monotonic() >= self.fair_end:
            return turns.waiting_experiments(skipped).exclude(pk=own).exists()
        # Someone has just clicked Run. An idle worker gets one slice's time to answer first.
        saw_before, self.saw_newcomer = self.saw_newcomer, turns.newcomer_waits(skipped, own)
        return saw_before and self.saw_newcomer
