"""The end-of-run work of a cancelled run, so that what it had learned can still be used."""

from engine.records import pack
from engine.runner import Runner
from engine.spec import stored_spec
from evoweb.experiments.models import Ensemble, Run
from evoweb.experiments.stored import checkpoint
from evoweb.experiments.tables import table_of
from evoweb.jobs import background
from evoweb.jobs.models import ACTIVE, Job

CANCELLED = "cancelled"


def request_ending(run: Run) -> None:
    if stored_spec(run.spec).takes_table:
        background.submit(end_run, _key(run), run.experiment.owner_id, run)


def is_ending(run: Run) -> bool:
    return run.jobs.filter(key=_key(run), status__in=ACTIVE).exists()


def _key(run: Run) -> str:
    return f"ending/{run.pk}"


def end_run(job: Job) -> None:
    run = Run.objects.get(pk=job.run_id or 0)
    outcome = Runner(stored_spec(run.spec), table_of(run), checkpoint(run)).outcome(CANCELLED)
    report, model = pack(outcome.report), pack(outcome.model) if outcome.model else None
    with background.committing(job):
        Run.objects.filter(pk=run.pk).update(summary=outcome.summary)
        Ensemble.objects.filter(run=run).update(report=report, model=model)
