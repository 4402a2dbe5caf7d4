"""From a user's request to an experiment whose runs are queued."""

from dataclasses import replace
from typing import Any

from django.db import IntegrityError, transaction

from engine.errors import InputError
from engine.settings import over_defaults
from engine.spec import stored_spec
from evoweb.datasets.models import Dataset
from evoweb.experiments import labels
from evoweb.experiments.arms import Sweep
from evoweb.experiments.definitions import Definition, Keys
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.locks import fingerprint
from evoweb.experiments.models import MAX_NAME_LENGTH, Experiment, Run
from evoweb.experiments.sweeps import PlannedRun
from evoweb.experiments.tables import check_test_rows, plan_of, require_tables, swept_tables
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
    baseline: bool = False,
    per_arm: list[Keys] | None = None,
    idempotency_key: str = "",
) -> Experiment:
    """Check and queue an experiment. The same request with the same key gives the same one."""
    definition = Definition(spec, sweep or {}, sample, replicates, baseline, per_arm or [])
    tables = {"dataset": dataset, "test_dataset": test_dataset}
    experiment = Experiment(owner=owner, name=name, **vars(definition), **tables)
    runs = planned_runs(experiment)
    if dataset and test_dataset:
        check_test_rows(dataset, test_dataset)
    request = [name, vars(definition), experiment.table_ids]
    experiment.idempotency_key = fingerprint(idempotency_key, request)
    return enqueue(experiment, runs)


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


def enqueue(experiment: Experiment, runs: list[Run]) -> Experiment:
    """Gives the one that an earlier request with its key has made, if there is one."""
    try:
        with transaction.atomic():
            experiment.save(force_insert=True)
            limits.admit(experiment.owner_id, len(runs))
            Run.objects.bulk_create(runs, batch_size=500)
            wake_workers(len(runs))
    except IntegrityError:
        if twin := made_with(experiment.owner_id, experiment.idempotency_key):
            return twin
        raise
    return experiment


def made_with(owner_id: Any, key: str) -> Experiment | None:
    return Experiment.objects.filter(owner=owner_id, idempotency_key=key).first() if key else None


def clone(
    experiment: Experiment, changes: Keys | None = None, idempotency_key: str = ""
) -> Experiment:
    """Queue it again as it now stands, with the same seeds and with `changes` over its spec."""
    experiment.refresh_from_db()
    require_tables(experiment)
    definition = experiment.seeded_definition
    if swept := next((key for key in definition.sweep if _sets(changes, key)), None):
        raise InputError("it is swept, so each arm has its own value. Make a new batch.", swept)
    changed = definition.with_spec(over_defaults(changes or {}, definition.spec))
    if changed.spec.get("method") != definition.spec.get("method"):
        changed = replace(changed, baseline=False, per_arm=[])
    return create(
        experiment.owner,
        **vars(changed),
        name=experiment.name_for_a_copy,
        dataset=experiment.dataset,
        test_dataset=experiment.test_dataset,
        idempotency_key=idempotency_key,
    )


def rename(experiment: Experiment, name: str) -> None:
    experiment.name = _checked_name(name)
    Experiment.objects.filter(pk=experiment.pk).update(name=experiment.name)


def _sets(changes: Any, dotted: str) -> bool:
    key, _, rest = dotted.partition(".")
    return isinstance(changes, dict) and key in changes and (not rest or _sets(changes[key], rest))


def _as_runs(
    experiment: Experiment, planned: list[PlannedRun], tables: dict[str, Dataset]
) -> list[Run]:
    runs = [Run(experiment=experiment, seed=run.spec["seed"], **vars(run)) for run in planned]
    for run in runs if tables else ():
        run.dataset = tables[run.arm[TABLE_KEY]]
    return runs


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
