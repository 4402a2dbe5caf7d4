"""Whose turn it is: the user who has waited longest, and then the experiment that has."""

from uuid import UUID

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Now

from evoweb.experiments.models import Experiment, Run
from evoweb.jobs import leases
from evoweb.jobs.models import Job, Status


def work_waits() -> bool:
    return any(kind.objects.filter(status=Status.QUEUED).exists() for kind in (Job, Run))


def waiting_experiments() -> QuerySet[Experiment]:
    queued = Run.objects.filter(status=Status.QUEUED).values("experiment")
    return Experiment.objects.filter(pk__in=queued)


def claim_run() -> Run | None:
    served = Experiment.objects.filter(owner=OuterRef("owner"), served__isnull=False)
    in_turn = waiting_experiments().order_by(
        Subquery(served.order_by("-served").values("served")[:1]).asc(nulls_first=True),
        F("served").asc(nulls_first=True),
        "created",
    )
    # Other workers may be taking the last runs of the first few at this moment.
    for experiment in in_turn.defer("spec", "sweep")[:8]:
        if run := leases.claim(Run.objects.filter(experiment=experiment)):
            run.experiment = experiment
            record_turn(experiment.pk)
            return run
    return None


def record_turn(experiment: UUID) -> None:
    Experiment.objects.filter(pk=experiment).update(served=Now())
