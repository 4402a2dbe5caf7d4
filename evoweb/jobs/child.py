"""Inside a worker's child process, where all computing is done so that it can be killed."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import close_old_connections
from numba.core import event

import engine
from evoweb.experiments.models import Run
from evoweb.jobs import messages, turns, warmup
from evoweb.jobs.messages import Claim, Orders, Report
from evoweb.jobs.models import Leased, Site
from evoweb.jobs.shift import Shift
from evoweb.operations.troubles import outlasting_the_database

GRACE_SECONDS = 3.0  # past `max_seconds`, in which the step under way may end by itself


class SupervisedShift(Shift):
    def __init__(self, channel: socket.socket) -> None:
        super().__init__()
        self.channel, self.orders, self.answered = channel, Orders(), 0
        self.news = threading.Event()

    def serve_for_ever(self, is_own: bool) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        warm_specs = 0
        while True:
            self.news.clear()
            orders = self.orders
            if orders.wake_ups > self.answered:
                with outlasting_the_database():
                    close_old_connections()
                    if not Site.objection(is_own):
                        self.work()
                self.answered = orders.wake_ups
                self.report()
            elif orders.warm_specs > warm_specs:
                warmup.load_kernels(engine.run, warmup.SPECS[warm_specs])
                warm_specs += 1
            else:
                self.news.wait()

    def _listen(self) -> None:
        for message in messages.receive(self.channel):
            self.orders = orders = Orders(**message)
            self.skipped = turns.Skipped(orders.skipped_experiments, orders.skipped_owners)
            (self.stopping.set if orders.rest else self.stopping.clear)()
            self.news.set()
        os._exit(0)  # the worker has died

    def report(self) -> None:
        messages.send(self.channel, Report(self.answered, tuple(map(claim_of, self.holding))))

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        """The system ends this process with SIGPROF, whatever it is doing."""
        outer = _set_timer(0 if seconds is None else max(seconds, 0) + GRACE_SECONDS)
        try:
            yield
        finally:
            _set_timer(outer)


def _set_timer(seconds: float) -> float:
    """Of processor time; 0 turns it off. Gives what was left."""
    return signal.setitimer(signal.ITIMER_PROF, seconds)[0]


class _PauseWhileCompiling(event.Listener):
    def __init__(self) -> None:
        self.left: list[float] = []  # a stack, since compiling one kernel can compile another

    def on_start(self, event: Any) -> None:
        self.left.append(_set_timer(0))

    def on_end(self, event: Any) -> None:
        _set_timer(self.left.pop())


def claim_of(work: Leased) -> Claim:
    run = work if isinstance(work, Run) else work.run  # type: ignore[attr-defined]
    owner = run.experiment.owner_id
    return Claim(work._meta.label, work.pk, work.token, run.pk, str(run.experiment_id), owner)


def main(descriptor: str, is_own: str) -> None:
    event.register("numba:compiler_lock", _PauseWhileCompiling())
    SupervisedShift(socket.socket(fileno=int(descriptor))).serve_for_ever(is_own == "True")
