"""The end-of-run work of a cancelled run, so that what it had learned can still be used."""

from django.db.models import F

from engine.records import pack
from engine.runner import Runner
from engine.spec import METHODS, stored_spec
from evoweb.experiments.models import Ensemble, Run
from evoweb.experiments.stored import checkpoint
from evoweb.experiments.tables import table_of
from evoweb.jobs import background
from evoweb.jobs.models import ACTIVE, Job
from evoweb.jobs.wakeups import wake_workers
from evoweb.storage.fields import size_of

CANCELLED = "cancelled"


def request_endings(runs: list[Run]) -> None:
    """A run is cancelled only once, so none of these jobs exists yet."""
    with_models = [run for run in runs if METHODS[run.spec["method"]].takes_table]
    jobs = [Job(key=_key(run), **background.call(end_run, run)) for run in with_models]
    wake_workers(len(Job.objects.bulk_create(jobs, batch_size=500)))


def is_ending(run: Run) -> bool:
    return run.jobs.filter(key=_key(run), status__in=ACTIVE).exists()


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
