"""Jobs that run the past again: for a generation that was not kept, or for a new schema."""

import hashlib
from typing import Any

import numpy as np
from django.utils import timezone

from engine.process import Process
from engine.records import pack, unpack
from engine.replay import ReplayMismatch, replay
from engine.spec import stored_spec
from evoweb.experiments.history import pack_chunk, read_history
from evoweb.experiments.models import Experiment, HistoryChunk, Run
from evoweb.experiments.tables import table_of
from evoweb.jobs import background
from evoweb.jobs.models import ACTIVE, Job, Status
from evoweb.jobs.wakeups import wake_workers
from evoweb.storage.fields import read_one

CACHED_REPLAYS = 100  # for each run
CACHED_REPLAY_BYTES = 32 * 2**20
WAITING_REPLAYS = 4  # for each run: someone who drags the slider wants only where it came to rest
PIECE_SECONDS = 1.0


def request_generation(run: Run, index: int) -> Job:
    prefix = f"generation/{run.pk}/"
    job = background.submit(replay_generation, f"{prefix}{index}", run, index=index)
    waiting = Job.objects.filter(run=run, status=Status.QUEUED, key__startswith=prefix)
    if stale := list(waiting.order_by("-id").values_list("id", flat=True)[WAITING_REPLAYS:]):
        waiting.filter(id__in=stale).exclude(id=job.pk).delete()
    return job


def follow_changes(changed: list[tuple[Run, list[str]]]) -> None:
    """For runs with the schemas that they followed until now: fill in the past of each new one."""
    dropped, jobs, now = [], [], timezone.now()
    for run, before in changed:
        dropped += [_schema_key(run, each) for each in before if each not in run.spec["schemata"]]
        if run.step is None or run.replay_error:
            continue
        for schema in [each for each in run.spec["schemata"] if each not in before]:
            call = background.call(replay_for_schema, run, schema=schema, until=run.step)
            # As if they had had a turn, so that a large batch holds up no one else's new job.
            jobs.append(Job(key=_schema_key(run, schema), served=now, **call))
    for start in range(0, len(dropped), 500):
        Job.objects.filter(key__in=dropped[start : start + 500]).delete()
    wake_workers(len(Job.objects.bulk_create(jobs, batch_size=500)))


def schema_jobs(run: Run) -> list[Job]:
    """Schemas that are still being filled in, or failed to be; each is `arguments["schema"]`."""
    return list(run.jobs.filter(key__startswith="schema/").defer("state").order_by("id"))


def is_filling_in(experiment: Experiment) -> bool:
    jobs = Job.objects.filter(status__in=ACTIVE, key__startswith="schema/")
    return jobs.filter(run__experiment=experiment).exists()


def schema_job(run: Run, schema: str) -> Job | None:
    """This run's job for a schema, which then goes first, or else another of its experiment's.

    Those that had failed are tried again.
    """
    jobs = Job.objects.filter(run__experiment=run.experiment_id, key__endswith=_digest(schema))
    jobs.filter(status=Status.FAILED).update(status=Status.QUEUED, attempts=0, error="")
    jobs.filter(run=run).update(served=None)
    return jobs.filter(run=run).defer("state").first() or jobs.defer("state").first()


def _schema_key(run: Run, schema: str) -> str:
    return f"schema/{run.pk}/{_digest(schema)}"


def _digest(schema: str) -> str:
    return hashlib.sha256(ascii(schema).encode()).hexdigest()


def replay_generation(job: Job, index: int) -> None:
    run = job.run
    earlier = run.populations.filter(index__lt=index).order_by("-index")
    record, _ = _replay(run, read_one(earlier, "data"), index)
    data = pack(record)
    room = max(2, min(CACHED_REPLAYS, CACHED_REPLAY_BYTES // len(data)))
    with background.committing(job):
        if not run.populations.filter(index=index).exists():
            run.populations.create(index=index, replayed=True, data=data)
        cached = run.populations.filter(replayed=True).order_by("-id")
        cached.filter(id__in=list(cached.values_list("id", flat=True)[room:])).delete()


def replay_for_schema(job: Job, schema: str, until: int, first: int = 0) -> None:
    """One piece: about a second's worth of generations, from `first` on."""
    run = job.run
    _, seconds = read_history(run)
    last = min(until, int(np.searchsorted(seconds, seconds[first] + PIECE_SECONDS)))
    record, history = _replay(run, job.state, last)
    added = {name: column for name, column in history.items() if name.endswith(f"[{schema}]")}
    rest = background.Rest(pack(record), last / max(until, 1), {"first": last + 1})
    with background.committing(job, rest if last < until else None):
        HistoryChunk.objects.create(run=run, settled=True, data=pack_chunk(first, added))


def _replay(run: Run, start: Any, until: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    process: Process[Any] = stored_spec(run.spec).bind(table_of(run))
    try:
        return replay(process, unpack(start) if start else None, until, read_history(run)[0])
    except ReplayMismatch as mismatch:
        reason = f"{mismatch} The code has probably changed since the run was made."
        Run.objects.filter(pk=run.pk).update(replay_error=reason)
        raise
