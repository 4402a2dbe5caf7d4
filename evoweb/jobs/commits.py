"""Storing a run's progress: history, kept generations and checkpoint, all or nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from django.db import transaction
from django.db.models import F, Model, Sum

from engine.data.table import Table
from engine.records import Record, pack
from engine.runner import CANCELLED, Runner, Slice, join_histories
from engine.spec import stored_spec
from evoweb.experiments.history import merge_chunks, pack_chunk
from evoweb.experiments.keys import SECONDS
from evoweb.experiments.models import Checkpoint, Ensemble, HistoryChunk, Population, Run
from evoweb.experiments.stored import checkpoint, kept_steps
from evoweb.jobs import leases, limits
from evoweb.jobs.models import Status
from evoweb.storage.fields import size_of
from evoweb.versions import code_versions

COMMITS_TO_A_CHUNK = 64
STATUS_BY_STOP_REASON = {None: Status.RUNNING, CANCELLED: Status.CANCELLED}

AnyRunner = TypeVar("AnyRunner", bound=Runner)


def resumed(run: Run, table: Table | None, kind: type[AnyRunner]) -> AnyRunner:
    """A runner that stands where the run's last commit left it."""
    runner = kind(stored_spec(run.spec), table, checkpoint(run))
    runner.ending = run.ending
    if run.step is not None:
        runner.seconds = run.seconds  # more than the checkpoint's if a step was cut off
    return runner


def limit_of(run: Run) -> float | None:
    """Its `max_seconds`. An imported run goes as far as its original did, however long it takes."""
    return None if run.ending else run.spec["max_seconds"]


def commit(
    run: Run, runner: Runner, slices: list[Slice], also: Callable[[], None] = lambda: None
) -> None:
    """Raises LeaseLost, and stores nothing, if the run is no longer this worker's.

    Everything is packed first, so that the write lock is held only for the writing.
    `also` is called within the same transaction.
    """
    outcome = runner.outcome()
    changes = _progress(run, runner) | {"summary": outcome.summary}
    chunk = _chunk(runner, slices)
    kept = [Population(run=run, index=i, data=pack(r)) for i, r in _kept(runner, slices).items()]
    latest = Checkpoint(run=run, data=pack(runner.checkpoint()))
    ensemble = None
    if outcome.report or outcome.model:
        model = pack(outcome.model) if outcome.model else None
        ensemble = Ensemble(run=run, report=pack(outcome.report), model=model)

    parts = [chunk, latest.data, ensemble and ensemble.report, ensemble and ensemble.model]
    outdated = _outdated(run, runner)
    changes["stored_bytes"] = _earlier_bytes(run, outdated) + sum(
        len(part) for part in [*parts, *(row.data for row in kept)] if part
    )

    with transaction.atomic():
        leases.renew(run, revision=F("revision") + 1, **changes)
        if chunk:
            HistoryChunk.objects.create(run=run, data=chunk)
        if outdated:
            run.populations.filter(index__in=outdated).delete()
        _put(Population, kept, ["run", "index"], ["data"])
        _put(Checkpoint, [latest], ["run"], ["data"])
        if ensemble:
            _put(Ensemble, [ensemble], ["run"], ["report", "model"])
        if (run.revision + 1) % COMMITS_TO_A_CHUNK == 0:
            merge_chunks(run)
        also()
        limits.charge(run.experiment.owner_id, _seconds_since_last_commit(run, runner))
    vars(run).update(changes, revision=run.revision + 1)


def _seconds_since_last_commit(run: Run, runner: Runner) -> float:
    in_epilogue = run.epilogue_seconds if runner.index == run.step else 0  # a step starts it anew
    return runner.seconds - run.seconds + runner.epilogue_seconds - in_epilogue


def _earlier_bytes(run: Run, outdated: list[int]) -> int:
    if run.step is None:
        return 0
    size = Sum(size_of("data"), default=0)
    staying = run.chunks.all(), run.populations.exclude(index__in=outdated)
    return sum(rows.aggregate(size=size)["size"] for rows in staying)


def _progress(run: Run, runner: Runner) -> dict[str, Any]:
    changes: dict[str, Any] = {
        "status": STATUS_BY_STOP_REASON.get(runner.stop_reason, Status.FINISHED),
        "step": int(runner.index),
        "progress": float(runner.progress),
        "seconds": runner.seconds,
        "epilogue_seconds": runner.epilogue_seconds,
        "attempts": 0,
    }
    if not run.versions or not code_versions().items() <= run.versions[-1].items():
        first_step = 0 if run.step is None else run.step + 1
        changes["versions"] = [*run.versions, {"from_step": first_step, **code_versions()}]
    return changes


def _chunk(runner: Runner, slices: list[Slice]) -> bytes | None:
    seconds = np.concatenate([part.seconds for part in slices])
    if not len(seconds):
        return None
    history = join_histories([part.history for part in slices])
    return pack_chunk(int(history[runner.spec.step_name][0]), history | {SECONDS: seconds})


def _kept(runner: Runner, slices: list[Slice]) -> dict[int, Record]:
    return {i: record for part in slices for i, record in part.kept.items() if runner.keeps(i)}


def _outdated(run: Run, runner: Runner) -> list[int]:
    """The last commit's latest generation outlives one more: a live page may be reading it."""
    if run.step is None:
        return []
    spared = None if runner.stop_reason else run.step
    return [index for index in kept_steps(run) if not runner.keeps(index) and index != spared]


def _put(model: type[Model], rows: list[Any], key: list[str], fields: list[str]) -> None:
    model._default_manager.bulk_create(
        rows, update_conflicts=True, unique_fields=key, update_fields=fields
    )
