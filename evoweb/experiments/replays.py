"""Jobs that run the past again: for a generation that was not kept, or for a new schema."""

import hashlib
from typing import Any

import numpy as np

from engine.process import Process
from engine.records import pack, unpack
from engine.replay import ReplayMismatch, replay
from engine.spec import stored_spec
from evoweb.experiments.history import pack_chunk, read_history
from evoweb.experiments.models import HistoryChunk, Run
from evoweb.experiments.tables import table_of
from evoweb.jobs import background
from evoweb.jobs.models import Job, Status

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


def request_schema(run: Run, schema: str) -> Job:
    key = _schema_key(run, schema)
    return background.submit(replay_for_schema, key, run, schema=schema, until=run.step)


def schema_jobs(run: Run) -> list[Job]:
    """Schemas that are still being filled in, or failed to be; each is `arguments["schema"]`."""
    return list(run.jobs.filter(key__startswith="schema/").defer("state").order_by("id"))


def schema_job(run: Run, schema: str) -> Job | None:
    """The job for a schema that is already followed. One that had failed is tried again."""
    jobs = run.jobs.filter(key=_schema_key(run, schema))
    jobs.filter(status=Status.FAILED).update(status=Status.QUEUED, attempts=0, error="")
    return jobs.first()


def _schema_key(run: Run, schema: str) -> str:
    return f"schema/{run.pk}/{hashlib.sha256(ascii(schema).encode()).hexdigest()}"


def replay_generation(job: Job, index: int) -> None:
    run = job.run
    earlier = run.populations.filter(index__lt=index).order_by("-index").first()
    record, _ = _replay(run, earlier and earlier.data, index)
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
