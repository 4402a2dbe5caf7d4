"""Cancelling a run, and its end-of-run work, so that what it had learned can still be used."""

from django.db import transaction
from django.db.models import F, QuerySet

from engine.records import pack
from engine.runner import CANCELLED, Runner
from engine.spec import METHODS, stored_spec
from evoweb.experiments.in_bulk import save_each
from evoweb.experiments.locks import lock
from evoweb.experiments.models import Ensemble, Run
from evoweb.experiments.stored import checkpoint
from evoweb.experiments.tables import table_of
from evoweb.jobs import background
from evoweb.jobs.models import ACTIVE, Job, Status
from evoweb.jobs.wakeups import wake_workers
from evoweb.storage.fields import size_of


@transaction.atomic
def cancel(runs: QuerySet[Run]) -> int:
    """Those that have not ended. Each keeps what it had stored."""
    runs = runs.filter(status__in=[*ACTIVE, Status.PAUSED])
    lock(runs)  # or one might make its first commit between the next two statements
    begun = list(runs.filter(step__isnull=False))
    for run in begun:
        run.summary |= {"stop_reason": CANCELLED}
    save_each(begun, ["summary"])
    jobs = [Job(key=_key(run), **background.call(end_run, run)) for run in begun if _learns(run)]
    wake_workers(len(Job.objects.bulk_create(jobs, batch_size=500)))
    return runs.update(status=Status.CANCELLED, ending=None, revision=F("revision") + 1)


def take_back(runs: QuerySet[Run]) -> None:
    """Undo `cancel`, but for the status, for runs that are about to go on."""
    cancelled = runs.filter(status=Status.CANCELLED)
    cancelled.update(ending=None, revision=F("revision") + 1)
    begun = list(cancelled.filter(step__isnull=False).only("summary"))
    for run in begun:
        run.summary |= {"stop_reason": None}
    save_each(begun, ["summary"])
    Job.objects.filter(run__in=runs, key__startswith="ending/").delete()


def is_ending(run: Run) -> bool:
    return run.jobs.filter(key=_key(run), status__in=ACTIVE).exists()


def _learns(run: Run) -> bool:
    """False too if its method came from a plug-in that has been removed."""
    return run.spec["method"] in METHODS and METHODS[run.spec["method"]].takes_table


def _key(run: Run) -> str:
    return f"ending/{run.pk}"


def end_run(job: Job) -> None:
    run = job.run
    outcome = Runner(stored_spec(run.spec), table_of(run), checkpoint(run)).outcome(CANCELLED)
    report, model = pack(outcome.report), pack(outcome.model) if outcome.model else None
    with background.committing(job):
        ensemble = Ensemble.objects.filter(run=run)
        before = ensemble.values_list(size_of("report"), size_of("model")).get()
        ensemble.update(report=report, model=model)
        added = len(report) + len(model or b"") - sum(filter(None, before))
        Run.objects.filter(pk=run.pk).update(
            summary=outcome.summary, stored_bytes=F("stored_bytes") + added
        )
