"""A worker: a Celery consumer, a heartbeat, and the supervisor of the processes that compute."""

import logging
import math
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from cachetools import TTLCache, cached
from django.conf import settings

from evoweb.celery import app
from evoweb.experiments.models import Run
from evoweb.jobs import islands, leases, limits, wakeups
from evoweb.jobs.chores import repeat, stop_signals
from evoweb.jobs.models import Island, Job, Site, Worker, lease_end
from evoweb.jobs.supervisor import LOOK_SECONDS, Supervisor
from evoweb.jobs.warmup import WarmUp
from evoweb.operations.troubles import outlasting_the_database
from evoweb.sqlite import upkeep
from evoweb.versions import build

BEATS_PER_LEASE = 7
LIMITS_SECONDS = 20  # between looks at what the users have used up


class Outages:
    """While the machine sleeps, or the database is down or locked, every lease runs out.

    That is no sign of a death, so afterwards the other workers get time to renew theirs.
    """

    def __init__(self) -> None:
        self.last_beat, self.ended = math.inf, -math.inf

    def is_one_recent(self) -> bool:
        """To be asked at every heartbeat that reaches the database."""
        now, long = time.time(), settings.LEASE_SECONDS / 2  # a monotonic clock sleeps too
        if now - self.last_beat > long:
            self.ended = now
        self.last_beat = now
        return 0 <= now - self.ended < long


log = logging.getLogger(__name__)
supervisor, outages = Supervisor(), Outages()
stopping = threading.Event()


@app.task(name=wakeups.TASK)
def work() -> None:
    """It lasts while the worker is busy, so that further messages go to other workers."""
    supervisor.woken.set()
    time.sleep(0.02)
    while not supervisor.is_free:
        time.sleep(0.02)


def serve(parent: int | None = None) -> None:
    """Work until a signal says to stop, or until `parent` dies; then give the work back."""
    os.nice(3)  # pages go first, on a machine that serves them too
    name, supervisor.is_own = Worker.name_of(os.getpid()), bool(parent)
    with suppress(OSError):  # short of memory, Linux should kill a worker, never site or database
        Path("/proc/self/oom_score_adj").write_text("800")
    for number in stop_signals():
        signal.signal(number, lambda *_: stopping.set())
    warm_up = WarmUp(lambda _: supervisor.count_warm_spec())

    def heartbeat() -> None:
        if parent and os.getppid() != parent:
            stopping.set()
        warmth = {"warmed_up": warm_up.progress, "is_compiling": warm_up.is_compiling}
        beat(name, bool(parent), **warmth, **supervisor.load)

    threading.Thread(target=supervise, args=(name, warm_up), daemon=True).start()
    repeat(heartbeat, settings.LEASE_SECONDS / BEATS_PER_LEASE)
    repeat(lambda: upkeep.tidy(shrink=False), upkeep.SECONDS)
    app.WorkController(
        hostname=name,
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def supervise(name: str, warm_up: WarmUp) -> None:
    # Children inherit this. Ctrl-C reaches them too, and must not end them before they commit.
    signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals())
    try:
        while not stopping.is_set():
            with outlasting_the_database():
                supervisor.look()
            supervisor.wait(LOOK_SECONDS)
        warm_up.stop()
        with outlasting_the_database():
            supervisor.stop()
            Worker.objects.filter(name=name).delete()
    except Exception:
        log.exception("The worker stops on an unexpected error")
        os._exit(1)
    os._exit(0)  # Celery would first wait out its poll of the broker


@cached(TTLCache(1, LIMITS_SECONDS))
def enforce_limits() -> None:
    limits.pause_the_exhausted()


def beat(name: str, is_own: bool = False, **state: object) -> None:
    for claim in supervisor.claims:
        leases.held(claim.work).update(lease_until=lease_end())
    if objection := Site.objection(is_own):  # the site has been upgraded under it
        log.error(objection)
        stopping.set()
    if stopping.is_set():
        return
    if not Worker.objects.filter(name=name).update(alive_until=lease_end(), **state):
        Worker.objects.exclude(pk__in=Worker.objects.alive()).delete()
        Worker.objects.create(name=name, version=build(), alive_until=lease_end(), **state)
    if not outages.is_one_recent():
        for kind in (Run, Job, Island):
            leases.recover(kind)
    islands.gather()
    enforce_limits()
