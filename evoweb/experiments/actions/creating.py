"""From a user's request to an experiment whose runs are queued."""

import hashlib
import json
from typing import Any

from django.db import IntegrityError, transaction

from engine.errors import InputError
from engine.settings import over_defaults
from engine.spec import stored_spec
from evoweb.datasets.models import Dataset
from evoweb.experiments import labels
from evoweb.experiments.arms import Sweep, check_count
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.models import MAX_NAME_LENGTH, Experiment, Run
from evoweb.experiments.sweeps import PlannedRun, check_size, replicated
from evoweb.experiments.tables import plan_of, require_tables, swept_tables
from evoweb.jobs import limits
from evoweb.jobs.wakeups import wake_workers


def create(
    owner: Any,
    spec: dict[str, Any],
    *,
    name: str = "",
    dataset: Dataset | None = None,
    test_dataset: Dataset | None = None,
    replicates: int = 1,
    sweep: Sweep | None = None,
    sample: int | None = None,
    idempotency_key: str = "",
) -> Experiment:
    """Check and queue an experiment. The same request with the same key gives the same one."""
    experiment = Experiment(
        owner=owner,
        name=name,
        spec=spec,
        sweep=sweep or {},
        sample=sample,
        replicates=replicates,
        dataset=dataset,
        test_dataset=test_dataset,
    )
    runs = planned_runs(experiment)
    experiment.idempotency_key = idempotency_key and _fingerprint(idempotency_key, experiment)
    try:
        enqueue(experiment, runs)
    except IntegrityError:
        twins = Experiment.objects.filter(owner=owner, idempotency_key=experiment.idempotency_key)
        if not idempotency_key or not twins:
            raise
        return twins[0]
    return experiment


def planned_runs(experiment: Experiment) -> list[Run]:
    """Check an experiment that is not stored yet, and complete it. Nothing is written."""
    tables = swept_tables(experiment)
    experiment.dataset = next(iter(tables.values()), experiment.dataset)
    experiment.table_count = sum(map(bool, [experiment.dataset, experiment.test_dataset]))
    plan = plan_of(experiment)
    planned, experiment.estimate = plan.runs(), plan.seconds_a_run()
    name = experiment.name.strip() or _default_name(planned[0], experiment)
    experiment.name = _checked_name(name)
    return _as_runs(experiment, planned, tables)


@transaction.atomic
def enqueue(experiment: Experiment, runs: list[Run]) -> None:
    experiment.save(force_insert=True)
    _queue(experiment, runs)


def clone(experiment: Experiment, changes: dict[str, Any] | None = None) -> Experiment:
    """Queue it again with the same seeds, and with `changes` laid over its spec."""
    require_tables(experiment)
    return create(
        experiment.owner,
        over_defaults(changes or {}, experiment.seeded_spec),
        name=experiment.name_for_a_copy,
        dataset=experiment.dataset,
        test_dataset=experiment.test_dataset,
        replicates=experiment.replicates,
        sweep=experiment.sweep,
        sample=experiment.sample,
    )


@transaction.atomic
def add_replicates(experiment: Experiment, more: int) -> None:
    """Each arm as it now stands, with the seeds that come next."""
    if more < 1:
        raise InputError("should be 1 or more.", "more")
    require_tables(experiment)
    arms = list(experiment.runs.filter(replicate=0, is_baseline=False).select_for_update())
    experiment.refresh_from_db(fields=["replicates"])
    numbers = range(experiment.replicates, experiment.replicates + more)
    count = len(arms) * numbers.stop
    check_count(count)
    for first in arms:
        check_size(first.spec, count)
    planned = replicated([(first.arm, first.spec) for first in arms], numbers)
    _queue(experiment, _as_runs(experiment, planned, swept_tables(experiment)))
    experiment.replicates = numbers.stop
    experiment.save(update_fields=["replicates"])


def rename(experiment: Experiment, name: str) -> None:
    experiment.name = _checked_name(name)
    Experiment.objects.filter(pk=experiment.pk).update(name=experiment.name)


def _as_runs(
    experiment: Experiment, planned: list[PlannedRun], tables: dict[str, Dataset]
) -> list[Run]:
    runs = [Run(experiment=experiment, seed=run.spec["seed"], **vars(run)) for run in planned]
    for run in runs if tables else ():
        run.dataset = tables[run.arm[TABLE_KEY]]
    return runs


def _queue(experiment: Experiment, runs: list[Run]) -> None:
    limits.admit(experiment.owner_id, len(runs))
    Run.objects.bulk_create(runs, batch_size=500)
    wake_workers(len(runs))


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"should have 1 to {MAX_NAME_LENGTH} characters.", "name")
    return labels.checked_text(name, MAX_NAME_LENGTH, "name")


def _default_name(first: PlannedRun, experiment: Experiment) -> str:
    settings, swept = stored_spec(first.spec), list(experiment.sweep)
    problem = getattr(settings, "problem", None)
    subject = experiment.dataset or (problem and (problem.title or problem.name))
    method = settings.title or settings.method
    if {TABLE_KEY, "problem", "problem.name"}.intersection(swept):
        subject = None
    name = ("Methods" if "method" in swept else method) + (f" on {subject}" if subject else "")
    return (f"{name}, by {' and '.join(swept)}" if swept else name)[:MAX_NAME_LENGTH]


def _fingerprint(key: str, new: Experiment) -> str:
    """Covers the request too: a form that is changed after Back still carries its old key."""
    request = [new.name, new.spec, new.sweep, new.replicates, new.dataset_id, new.test_dataset_id]
    return hashlib.sha256(json.dumps([key, request, new.sample], default=str).encode()).hexdigest()
