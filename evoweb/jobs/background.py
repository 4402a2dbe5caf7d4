"""Jobs: functions that a worker calls ahead of any run, because someone is waiting for them."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from engine.kernels import computing_time
from evoweb.experiments.models import Run
from evoweb.jobs import leases, limits
from evoweb.jobs.models import Job, Status
from evoweb.jobs.wakeups import wake_workers

RETRY_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Rest:
    """What is left of a long job after one piece."""

    state: bytes
    progress: float
    arguments: dict[str, Any]  # those that change


def call(function: Callable[..., None], run: Run, **arguments: Any) -> dict[str, Any]:
    """The fields of a job that calls `function(job, **arguments)`."""
    path = f"{function.__module__}:{function.__name__}"
    return {"function": path, "arguments": arguments, "run": run}


def submit(function: Callable[..., None], key: str, run: Run, **arguments: Any) -> Job:
    """Have a worker call `function(job, **arguments)`, unless a job with this key is waiting.

    The function stores its result inside `committing(job)`. A job that is done is deleted. One
    that fails stays, with its reason, and asking for it a while later tries it again.
    """
    job, is_new = Job.objects.get_or_create(key=key, defaults=call(function, run, **arguments))
    if job.status == Status.FAILED and job.created < timezone.now() - RETRY_AFTER:
        job.delete()
        return submit(function, key, run, **arguments)
    if is_new:
        wake_workers()
    return job


def perform(job: Job) -> None:
    job.began = computing_time()
    pkgutil.resolve_name(job.function)(job, **job.arguments)
    leases.held(job).delete()


@contextmanager
def committing(job: Job, rest: Rest | None = None) -> Iterator[None]:
    """A transaction that happens only if this worker still holds the job, and ends the piece."""
    with transaction.atomic():
        # The run is locked first, as everywhere, so that deleting it cannot deadlock with this.
        Run.objects.filter(pk=job.run_id).update(revision=F("revision") + 1)
        leases.renew(job)
        yield
        limits.charge(job.run.experiment.owner_id, computing_time() - job.began)
        if rest is None:
            leases.held(job).delete()
        else:
            leases.held(job).update(
                status=Status.QUEUED,
                attempts=0,
                served=Now(),
                state=rest.state,
                progress=rest.progress,
                arguments=job.arguments | rest.arguments,
            )
