"""Island runs spread over workers.

During a stretch the run is parked: it shows as running, but no worker holds it, and its islands
are claimed one by one. When the last is done the run is queued again, and whoever takes it pools
the islands' logs, commits, and hands out the next stretches.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from engine.islands.archipelago import Archipelago
from engine.islands.relay import STRETCH_SECONDS, Relay, sail
from engine.records import Record, pack, unpack
from engine.runner import Slice
from engine.spec import stored_spec
from evoweb.experiments.models import Run
from evoweb.experiments.tables import outline_of, table_of
from evoweb.jobs import leases
from evoweb.jobs.commits import commit, limit_of, resumed
from evoweb.jobs.models import Island, IslandPopulation, Status
from evoweb.jobs.wakeups import wake_workers

# Handing out a stretch costs a few tens of milliseconds, so one worker does lighter runs whole.
LEAST_STRETCH_SECONDS = 0.05
MOST_INDIVIDUALS_ON_ONE_WORKER = 50_000
NOT_REPLAYED = "Its islands are spread over workers, so only generations at migrations are kept."
NO_STEPS = Slice({}, np.empty(0), {})

TimeLimit = Callable[[float | None], AbstractContextManager[None]]


def is_spread(run: Run) -> bool:
    islands = run.spec.get("islands")
    if not islands or islands["count"] == 1:
        return False
    if run.step is not None:
        return run.islands.exists()
    unlimited, table = run.spec | {"max_evaluations": None, "max_seconds": None}, outline_of(run)
    before, after = (
        stored_spec(unlimited | {"generations": n * islands["interval"]}).estimate_seconds(table)
        for n in (0, 1)
    )
    is_heavy = (after - before) / islands["count"] >= LEAST_STRETCH_SECONDS
    return is_heavy or run.spec["population"] > MOST_INDIVIDUALS_ON_ONE_WORKER


def parked_runs() -> QuerySet[Run]:
    return Run.objects.filter(status=Status.RUNNING, lease_until=None)


def waiting() -> QuerySet[Island]:
    return Island.objects.filter(status=Status.QUEUED, run__in=parked_runs()).defer("log")


def coordinate(run: Run, time_limit: TimeLimit) -> None:
    """Take in what the islands have done, and set them going again."""
    if run.islands.exclude(status=Status.FINISHED).exists():  # resumed or retried in mid-stretch
        if run.step is None or run.seconds < (limit_of(run) or math.inf):
            return _park(run, [])
        # The clock cut the stretch off. What is left of it waits, in case the run is extended.
        return commit(run, resumed(run, table_of(run), Relay), [NO_STEPS])
    relay = resumed(run, table_of(run), Relay)
    logs = [unpack(log) for log in run.islands.values_list("log", flat=True) if log is not None]
    done = relay.absorb(logs) if logs else NO_STEPS
    if not (orders := relay.orders()):
        with time_limit(relay.seconds_left):
            relay.advance(STRETCH_SECONDS)  # any folds of a cross-validation, which are not spread

    def hand_out() -> None:
        run.islands.update(log=None)
        if orders:
            _park(run, orders)
        elif not relay.stop_reason:
            leases.release(run)

    if relay.state is None:
        return _park(run, orders)
    return commit(run, relay, [done], also=hand_out)


@transaction.atomic
def _park(run: Run, orders: list[Record]) -> None:
    leases.renew(run, attempts=0, replay_error=NOT_REPLAYED)
    leases.held(run).update(lease_until=None, token=F("token") + 1)
    Island.objects.bulk_create(
        [Island(run=run, number=number, orders=pack(each)) for number, each in enumerate(orders)],
        update_conflicts=True,
        unique_fields=["run", "number"],
        update_fields=["orders", "status", "attempts"],
    )
    run.islands.filter(status=Status.FAILED).update(status=Status.QUEUED, attempts=0, error="")
    wake_workers(run.islands.count() - 1)


def compute(island: Island, between_steps: Callable[[], object], time_limit: TimeLimit) -> None:
    """One stretch. It stores the population and the log together, or neither."""
    stored = IslandPopulation.objects.filter(island=island).values_list("data", flat=True).first()
    run, limit = island.run, limit_of(island.run)
    share = limit and (limit - run.seconds) / run.spec["islands"]["count"]
    with time_limit(share):
        population, log = sail(
            _archipelago(run, run.experiment_id),
            island.number,
            None if stored is None else unpack(stored),
            unpack(island.orders),
            between_steps,
        )
    after, packed_log = IslandPopulation(island=island, data=pack(population)), pack(log)
    with transaction.atomic():
        leases.renew(island, status=Status.FINISHED, log=packed_log)
        after.save(force_insert=stored is None)


@lru_cache(maxsize=1)  # a run's islands come one after another; no key that they use can change
def _archipelago(run: Run, experiment: UUID) -> Archipelago:
    process = stored_spec(run.spec).bind(table_of(run))
    assert isinstance(process, Archipelago)
    return process


def gather() -> None:
    """Queue the parked runs whose islands are all done, and fail those with a failed island."""
    if not parked_runs().exists():  # needs no write lock
        return
    own = Island.objects.filter(run=OuterRef("pk"))
    failed, unfinished = own.filter(status=Status.FAILED), own.exclude(status=Status.FINISHED)
    if (broken := parked_runs().filter(Exists(failed))).exists():
        broken.update(status=Status.FAILED, error=Subquery(failed.values("error")[:1]))
    if (complete := parked_runs().filter(~Exists(unfinished))).exists():
        complete.update(status=Status.QUEUED)
