"""Whose turn it is: the user who has waited longest, and then the experiment that has."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Now

from evoweb.experiments.models import Experiment, Run
from evoweb.jobs import islands, leases
from evoweb.jobs.models import Island, Job, Status


@dataclass(frozen=True)
class Skipped:
    """Whose work a process leaves to others."""

    experiments: Sequence[UUID | str] = ()  # their runs
    owners: Sequence[int] = ()  # their runs and jobs

    def left_of(self, experiments: QuerySet[Experiment]) -> QuerySet[Experiment]:
        if not self.experiments and not self.owners:
            return experiments
        return experiments.exclude(pk__in=self.experiments).exclude(owner__in=self.owners)


NOBODY = Skipped()


def work_waits(skipped: Skipped = NOBODY) -> bool:
    return _waiting_jobs(skipped).exists() or waiting_experiments(skipped).exists()


def waiting_experiments(skipped: Skipped = NOBODY) -> QuerySet[Experiment]:
    queued = Run.objects.filter(status=Status.QUEUED).order_by().values("experiment")
    spread = islands.waiting().order_by().values("run__experiment")
    return skipped.left_of(Experiment.objects.filter(pk__in=queued.union(spread, all=True)))


def in_turn(skipped: Skipped = NOBODY) -> QuerySet[Experiment]:
    served = Experiment.objects.filter(owner=OuterRef("owner"), served__isnull=False)
    return waiting_experiments(skipped).order_by(
        Subquery(served.order_by("-served").values("served")[:1]).asc(nulls_first=True),
        F("served").asc(nulls_first=True),
        "created",
    )


def claim(skipped: Skipped = NOBODY) -> Run | Island | None:
    # Other workers may be taking the last runs of the first few at this moment.
    for experiment in in_turn(skipped).defer("spec", "sweep")[:8]:
        if work := claim_from(experiment):
            record_turn(experiment.pk)
            return work
    return None


def claim_from(experiment: Experiment) -> Run | Island | None:
    # Islands first, so that a batch finishes its runs rather than starting them all.
    stretches = islands.waiting().filter(run__experiment=experiment)
    if stretches.exists() and (island := leases.claim(stretches)):
        island.experiment = experiment
        return island
    if run := leases.claim(Run.objects.filter(experiment=experiment)):
        run.experiment = experiment
    return run


def claim_job(skipped: Skipped = NOBODY) -> Job | None:
    """New jobs first; the pieces of long ones take turns."""
    jobs = _waiting_jobs(skipped)
    if not jobs.exists():  # needs no write lock
        return None
    return leases.claim(jobs.order_by(F("served").asc(nulls_first=True), "id"))


def _waiting_jobs(skipped: Skipped) -> QuerySet[Job]:
    jobs = Job.objects.filter(status=Status.QUEUED)
    return jobs.exclude(run__experiment__owner__in=skipped.owners) if skipped.owners else jobs


def newcomer_waits(skipped: Skipped, *besides: UUID) -> bool:
    """Asked after every run and slice, so it must not read through a long queue."""
    new = skipped.left_of(Experiment.objects.filter(served=None).exclude(pk__in=besides))
    return Run.objects.filter(status=Status.QUEUED, experiment__in=new).exists()


def record_turn(experiment: UUID) -> None:
    Experiment.objects.filter(pk=experiment).update(served=Now())
