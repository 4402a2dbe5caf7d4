"""Stopping runs, and starting them again. Each action gives the number of runs that it applied to.

A worker commits only while its run is still `running` under its own token, so changing the status
is enough to stop it.
"""

from django.db.models import F, QuerySet

from evoweb.datasets.models import Dataset
from evoweb.experiments import endings
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.locks import acting_on
from evoweb.experiments.models import Experiment, Run
from evoweb.experiments.tables import require_tables
from evoweb.jobs import limits
from evoweb.jobs.models import ACTIVE, Status
from evoweb.jobs.wakeups import wake_workers


def pause(experiment: Experiment) -> int:
    with acting_on(experiment):
        return experiment.runs.filter(status__in=ACTIVE).update(status=Status.PAUSED)


def resume(experiment: Experiment) -> int:
    with acting_on(experiment):
        return _queue_again(experiment, experiment.runs.filter(status=Status.PAUSED))


def cancel(experiment: Experiment) -> int:
    """Each run keeps what it had stored, and gets its model."""
    with acting_on(experiment):
        return endings.cancel(experiment.runs.all())


def retry(experiment: Experiment) -> int:
    """Failed and cancelled runs go on from their last commit."""
    with acting_on(experiment):
        runs = retriable(experiment)
        if not runs.exists() and _stopped(experiment).exists():
            require_tables(experiment)
        endings.take_back(runs)
        return _queue_again(experiment, runs)


def retriable(experiment: Experiment) -> QuerySet[Run]:
    """The failed and cancelled runs that still have their tables."""
    runs = _stopped(experiment)
    if TABLE_KEY in experiment.sweep:
        return runs.filter(dataset__in=Dataset.objects.all())
    return runs.none() if experiment.lost_its_table else runs


def ask_for_turn(experiment: Experiment, runs: int) -> None:
    """Someone is watching, so it counts as new: a long run makes way for it."""
    if runs:
        Experiment.objects.filter(pk=experiment.pk).update(served=None)
        wake_workers(runs)


def _stopped(experiment: Experiment) -> QuerySet[Run]:
    return experiment.runs.filter(status__in=[Status.FAILED, Status.CANCELLED])


def _queue_again(experiment: Experiment, runs: QuerySet[Run]) -> int:
    limits.admit(experiment.owner_id, runs.count())
    count = runs.update(status=Status.QUEUED, attempts=0, error="", token=F("token") + 1)
    ask_for_turn(experiment, count)
    return count
