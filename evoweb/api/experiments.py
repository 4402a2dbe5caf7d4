"""/api/experiments"""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Avg
from django.http import Http404, HttpRequest
from ninja import Query, Router, Status

from evoweb.access import owned, readable
from evoweb.api import schemas
from evoweb.api.schemas import ONCE, ExperimentOut, Page
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions, labels
from evoweb.experiments.models import Experiment, Run, overall_status
from evoweb.experiments.tables import plan_of

router = Router(tags=["experiments"])


@router.post("", response={201: ExperimentOut})
def create_experiment(
    request: HttpRequest,
    body: schemas.NewExperiment,
    key: str = ONCE,
) -> Any:
    """Queue a run for each replicate of each combination of swept values."""
    experiment = actions.create(
        request.user,
        body.spec,
        name=body.name,
        dataset=own_table(request, body.dataset, "dataset"),
        test_dataset=own_table(request, body.test_dataset, "test_dataset"),
        replicates=body.replicates,
        sweep=body.sweep,
        sample=body.sample,
        baseline=body.baseline,
        per_arm=body.per_arm,
        idempotency_key=key,
    )
    return Status(201, with_runs(experiment))


@router.post("/estimate", response=schemas.Estimate)
def estimate(request: HttpRequest, body: schemas.NewExperiment) -> Any:
    """The count of runs and their rough computing time, without queueing them."""
    experiment = Experiment(
        owner_id=request.user.pk,
        dataset=own_table(request, body.dataset, "dataset"),
        test_dataset=own_table(request, body.test_dataset, "test_dataset"),
        sweep=body.sweep or {},
        **body.model_dump(include={"spec", "replicates", "sample", "baseline", "per_arm"}),
    )
    plan = plan_of(experiment)
    return {"runs": plan.count, "seconds": plan.count * plan.seconds_a_run()}


@router.get("", response=schemas.ExperimentList)
def list_experiments(request: HttpRequest, page: Query[Page], q: str = "") -> Any:
    """Your experiments, newest first. `q` searches names, notes and tags; `#word` is a tag."""
    mine = labels.matching(Experiment.objects.filter(owner=request.user.pk), q)
    items = mine.listed().defer("spec", "sweep", "notes").prefetch_related("tags")
    return {"count": mine.count(), "items": items[page.rows]}


@router.get("/{id}", response=ExperimentOut)
def get_experiment(request: HttpRequest, id: str, page: Query[Page]) -> Any:
    """`limit` and `offset` page the runs."""
    return with_runs(readable(request, Experiment, id), page)


@router.patch("/{id}", response=ExperimentOut)
def describe(request: HttpRequest, id: str, body: schemas.Labels) -> Any:
    """Change any of its name, notes and tags."""
    experiment = owned(request, Experiment, id)
    with transaction.atomic():
        if body.name is not None:
            actions.rename(experiment, body.name)
        labels.describe(experiment, body.notes, body.tags)
    return with_runs(experiment)


@router.delete("/{id}", response={204: None})
def delete(request: HttpRequest, id: str) -> Any:
    actions.delete(owned(request, Experiment, id))
    return Status(204, None)


@router.post("/{id}/pause", response=ExperimentOut)
def pause(request: HttpRequest, id: str) -> Any:
    return _after(actions.pause, request, id)


@router.post("/{id}/resume", response=ExperimentOut)
def resume(request: HttpRequest, id: str) -> Any:
    return _after(actions.resume, request, id)


@router.post("/{id}/cancel", response=ExperimentOut)
def cancel(request: HttpRequest, id: str) -> Any:
    """Stop its runs. Each keeps what it had stored, and gets its model."""
    return _after(actions.cancel, request, id)


@router.post("/{id}/retry", response=ExperimentOut)
def retry(request: HttpRequest, id: str) -> Any:
    """Queue the failed and cancelled runs again."""
    return _after(actions.retry, request, id)


@router.post("/{id}/extend", response=ExperimentOut)
def extend(request: HttpRequest, id: str, body: schemas.Extension, key: str = ONCE) -> Any:
    """Go on for more generations or rounds, lifting any other rule that had ended a run."""
    return _after(actions.extend, request, id, body.more, key)


@router.post("/{id}/replicates", response=ExperimentOut)
def add_replicates(request: HttpRequest, id: str, body: schemas.Extension, key: str = ONCE) -> Any:
    """Run every arm with more seeds."""
    return _after(actions.add_replicates, request, id, body.more, key)


@router.post("/{id}/clone", response={201: ExperimentOut})
def clone(
    request: HttpRequest, id: str, body: schemas.Changes | None = None, key: str = ONCE
) -> Any:
    """Queue a copy of it as it now stands, with the same seeds."""
    copy = actions.clone(owned(request, Experiment, id), body.spec if body else None, key)
    return Status(201, with_runs(copy))


@router.post("/{id}/baseline", response=schemas.RunOut)
def add_baseline(request: HttpRequest, id: str) -> Run:
    """Add hill climbers with the batch's problems, seeds and budgets. Gives the first."""
    return actions.add_baseline(owned(request, Experiment, id))


@router.delete("/{id}/baseline", response=ExperimentOut)
def remove_baseline(request: HttpRequest, id: str) -> Any:
    return _after(actions.remove_baseline, request, id)


@router.post("/{id}/schemata", response=schemas.JobOut)
def follow_schema(request: HttpRequest, id: str, body: schemas.NewSchema) -> Any:
    """Follow one more schema in every arm that it fits. Workers add its columns to histories."""
    return actions.add_schema(owned(request, Experiment, id), body.pattern) or {}


@router.delete("/{id}/schemata", response=ExperimentOut)
def unfollow_schema(
    request: HttpRequest, id: str, pattern: str = Query(..., alias="schema")
) -> Any:
    return _after(actions.remove_schema, request, id, pattern)


def _after(action: Any, request: HttpRequest, id: str, *arguments: Any) -> Any:
    experiment = owned(request, Experiment, id)
    action(experiment, *arguments)
    return with_runs(experiment)


def with_runs(experiment: Any, page: Page | None = None) -> Any:
    # Counted first, so that a reply that says "finished" never holds an unfinished run.
    counts = experiment.run_counts()
    experiment.counts, experiment.run_count = counts, counts.total()
    experiment.listed_status = overall_status(counts)
    experiment.progress = experiment.runs.aggregate(mean=Avg("progress"))["mean"] or 0
    experiment.page_of_runs = list(experiment.runs.all()[(page or Page()).rows])
    return experiment


def own_table(request: HttpRequest, id: UUID | None, field: str) -> Dataset | None:
    try:
        return None if id is None else owned(request, Dataset, id)
    except Http404 as missing:
        raise Http404(f"{field}: {missing}") from None
