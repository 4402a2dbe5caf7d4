"""Watching a worker's child processes, so that no step outlasts a Cancel or keeps others waiting.

A method cannot be interrupted within a step, and a step may take hours. So a child whose work is
no longer wanted is killed, and while a child is in a long step another is started beside it.
Usually there is just one.
"""

import logging
import math
import signal
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import psutil
from django.db import IntegrityError

from engine.errors import InputError
from evoweb.experiments.models import Run
from evoweb.jobs import leases, limits, messages, turns
from evoweb.jobs.children import Freezes, start_function
from evoweb.jobs.messages import Claim, Orders, Report
from evoweb.jobs.models import Status
from evoweb.operations import disk

LOOK_SECONDS = 0.25  # between two looks at the children
POLL_SECONDS = 1.0  # between an idle worker's looks at the queue, in case the broker is down
UNWANTED_SECONDS = 1.0  # a child has so long to notice by itself that its work was stopped
LONG_STEP_SECONDS = 1.5
LONG_JOB_SECONDS = 5.0  # after which the run that a job interrupted is given back
LONG_STEPS_OF_A_USER = 2  # at one time on one worker
SPARE_MEMORY = 2**30  # with less available, no child is started beside others
IDLE_SECONDS = 60.0  # after which a second child is ended
STOP_SECONDS = 2.5  # to commit, when the worker stops

log = logging.getLogger(__name__)


class Child:
    """The worker's side of one child process."""

    def __init__(self, is_own: bool) -> None:
        self.channel, theirs = socket.socketpair()
        with theirs:
            words = str(theirs.fileno()), str(is_own)
            self.process = start_function(
                "evoweb.jobs.child:main", *words, pass_fds=[theirs.fileno()]
            )
        self.orders, self.report = Orders(), Report()
        self.heard = time.monotonic()
        self.slow_until, self.unwanted_since = 0.0, math.inf
        self.listener = threading.Thread(target=self._listen, daemon=True)
        self.listener.start()

    def _listen(self) -> None:
        for message in messages.receive(self.channel):
            report = Report(message["wake_ups"], tuple(Claim(**c) for c in message["claims"]))
            if report.claims[:1] != self.claims[:1]:
                self.slow_until = 0.0
            self.report, self.heard, self.unwanted_since = report, time.monotonic(), math.inf

    def order(self, **changes: object) -> None:
        orders = replace(self.orders, **changes)  # type: ignore[arg-type]
        if orders != self.orders:
            self.orders = orders
            messages.send(self.channel, orders)

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.report.claims

    @property
    def is_idle(self) -> bool:
        return self.report.wake_ups == self.orders.wake_ups

    @property
    def silence(self) -> float:
        return time.monotonic() - self.heard

    @property
    def is_slow(self) -> bool:
        """In a long step, or just out of one and likely to begin the next."""
        if self.claims and self.silence > LONG_STEP_SECONDS:
            self.slow_until = time.monotonic() + 2 * LONG_STEP_SECONDS
        return time.monotonic() < self.slow_until

    def end(self) -> None:
        """Once this returns, `claims` is what it held at the last."""
        self.process.kill()
        self.process.wait()
        self.listener.join(LOOK_SECONDS)  # a process that it started may keep the socket open
        self.channel.close()


class Supervisor:
    def __init__(self) -> None:
        self.is_own = False  # started by the site, and sharing its files
        self.children: list[Child] = []
        self.warm_specs = 0
        self.woken = threading.Event()  # there may be new work
        self.freezes = Freezes()
        self.next_poll = self.next_start = 0.0
        self.is_short_of_memory = False
        self.load: dict[str, object] = {}  # fields of its Worker, for the Queue page

    @property
    def claims(self) -> list[Claim]:
        return [claim for child in list(self.children) for claim in child.claims]

    @property
    def is_free(self) -> bool:
        return any(child.is_idle for child in list(self.children))

    def count_warm_spec(self) -> None:
        self.warm_specs += 1

    def wait(self, seconds: float) -> None:
        """A wake-up cuts it short."""
        self.woken.wait(seconds)

    def look(self) -> None:
        if self.woken.is_set():
            self.woken.clear()
            self.next_poll = 0.0
        for child in list(self.children):
            if child.process.poll() is not None or self.freezes.is_frozen(child.process.pid):
                self._after_death(child)
            elif (claims := child.claims) and child.silence > 2 * LOOK_SECONDS:
                self._in_a_step(child, claims)
        slow = [child for child in self.children if child.is_slow]
        self.is_short_of_memory &= bool(slow)
        if len(slow) == len(self.children) and self._may_start(slow):
            self.children.append(Child(self.is_own))
            self.next_poll = 0.0
        is_full = bool(slow) and len(slow) == len(self.children)
        self.load = {"skipped_owners": _skipped(slow).owners, "is_full": is_full}
        self._give_orders(slow)

    def stop(self) -> None:
        """What is not committed in time is done again later, and counts as no death."""
        deadline = time.monotonic() + STOP_SECONDS
        for child in self.children:
            child.order(rest=True)
        while self.claims and time.monotonic() < deadline:
            time.sleep(0.02)
        for child in list(self.children):
            self._kill(child)

    def _in_a_step(self, child: Child, claims: tuple[Claim, ...]) -> None:
        *interrupted, current = claims
        if not leases.is_wanted(current.work):
            if child.claims != claims:  # it has just finished
                return
            child.unwanted_since = min(child.unwanted_since, time.monotonic())
            if time.monotonic() - child.unwanted_since >= UNWANTED_SECONDS:
                log.info("Stopped %s %s in mid-step", current.model, current.pk)
                self._kill(child)
        elif child.silence > LONG_JOB_SECONDS:
            for claim in interrupted:
                if leases.is_wanted(claim.work):
                    leases.release(claim.work)

    def _kill(self, child: Child) -> None:
        self._remove(child)
        for claim in child.claims:
            leases.release(claim.work)

    def _after_death(self, child: Child) -> None:
        status = child.process.poll()
        self._remove(child)
        for claim in child.claims[:-1]:
            leases.release(claim.work)
        if status == -signal.SIGPROF and child.claims:
            return end_by_the_clock(child.claims[-1])
        how = "froze" if status is None else f"ended with status {status}"
        log.warning("A worker's process %s. Starting another.", how)
        self.next_start = time.monotonic() + POLL_SECONDS
        # Work that fits into memory alone must not fail for having been run beside other work.
        is_crowded_out = status == -signal.SIGKILL and bool(self.claims)
        self.is_short_of_memory |= is_crowded_out
        for claim in child.claims[-1:]:
            (leases.release if is_crowded_out else leases.expire)(claim.work)
        return None

    def _remove(self, child: Child) -> None:
        """The step that it was in is never committed, so its time is charged here."""
        child.end()
        self.children.remove(child)
        if child.claims:
            with suppress(IntegrityError):  # the account has just been deleted
                limits.charge(child.claims[-1].owner, child.silence)

    def _may_start(self, slow: list[Child]) -> bool:
        """It does not wait for work to arrive, because a process takes a second or two to start."""
        if slow and (self.is_short_of_memory or psutil.virtual_memory().available < SPARE_MEMORY):
            return False
        return time.monotonic() >= self.next_start

    def _give_orders(self, slow: list[Child]) -> None:
        """Of the children that are not in a long step, one works and the others rest."""
        others = [child for child in self.children if child not in slow]
        working = min(others, key=lambda child: child.is_idle, default=None)
        for child in list(self.children):
            skipped = _skipped([each for each in slow if each is not child])
            is_oldest = child is self.children[0]  # a spare is not worth seconds of loading
            child.order(
                rest=child in others and child is not working,
                skipped_experiments=skipped.experiments,
                skipped_owners=skipped.owners,
                warm_specs=self.warm_specs if is_oldest else min(self.warm_specs, 1),
            )
            if child is working and child.is_idle and self._has_work(skipped):
                child.order(wake_ups=child.orders.wake_ups + 1)
            elif child is not working and child.is_idle and child.silence > IDLE_SECONDS:
                self._remove(child)

    def _has_work(self, skipped: turns.Skipped) -> bool:
        if time.monotonic() < self.next_poll:
            return False
        self.next_poll = time.monotonic() + POLL_SECONDS
        return turns.work_waits(skipped) and not disk.nearly_full()


def end_by_the_clock(claim: Claim) -> None:
    """A step went on past `max_seconds`. The run ends with the steps that it had committed."""
    if (run := Run.objects.filter(pk=claim.run).first()) is None:
        return None
    limit = run.spec["max_seconds"]
    if run.step is None:
        reason = (
            f"Its first step took more than the {limit:g} s of max_seconds, so it has no result. "
            "Clone it with more time, or with less work for each step."
        )
        return leases.fail(claim.work, InputError(reason))
    if limit is not None:  # an extension may have just lifted it
        unchanged = Run.objects.filter(pk=run.pk, revision=run.revision, status=Status.RUNNING)
        unchanged.update(seconds=limit, status=Status.QUEUED, attempts=0)
    return leases.release(claim.work)


def _skipped(slow: list[Child]) -> turns.Skipped:
    """An experiment that is in one long step would only begin another."""
    claims = [claim for child in slow for claim in child.claims[-1:]]
    counts = Counter(claim.owner for claim in claims if claim.owner)
    return turns.Skipped(
        [claim.experiment for claim in claims if not claim.is_job],
        [owner for owner, count in counts.items() if count >= LONG_STEPS_OF_A_USER],
    )
