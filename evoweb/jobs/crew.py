"""The worker processes of `evoweb up`. One that dies or freezes is replaced."""

import logging
import os
import subprocess
import threading
import time
from contextlib import closing, suppress

import psutil
from django.db import Error, connection

from evoweb.jobs.children import Freezes, start_module
from evoweb.jobs.models import Worker
from evoweb.operations.troubles import outlasting_the_database
from evoweb.sqlite import upkeep

RESTART_SECONDS = 1.0
GRACE_SECONDS = 10.0  # to stop in good order, after which a worker is killed

log = logging.getLogger(__name__)


class Crew:
    def __init__(self, size: int) -> None:
        self.processes = [self._start() for _ in range(size)]
        self.stopping, self.freezes = threading.Event(), Freezes()
        self.watcher = threading.Thread(target=self._watch, daemon=True)
        self.watcher.start()

    def stop(self) -> None:
        self.stopping.set()
        self.watcher.join()
        for process in self.processes:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in self.processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            process.kill()
            process.wait()
            self._forget(process)

    def _watch(self) -> None:
        while not self.stopping.wait(RESTART_SECONDS):
            for pid in {process.pid for process in self.processes} | _sharing_the_file():
                if self.freezes.is_frozen(pid):
                    self._end_frozen(pid)
            for place, process in enumerate(self.processes):
                if process.poll() is not None:
                    log.warning("A worker ended with status %s. Starting another.", process.poll())
                    self.processes[place] = self._start()
                    threading.Thread(target=self._forget, args=[process], daemon=True).start()

    def _end_frozen(self, pid: int) -> None:
        """A worker that someone else started is left alone, unless nobody can write."""
        if any(process.pid == pid for process in self.processes) or upkeep.is_write_locked():
            log.warning("Worker %s is frozen, and is killed.", pid)
            with suppress(psutil.Error):
                worker = psutil.Process(pid)
                for process in [*worker.children(), worker]:
                    process.kill()

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        return start_module("evoweb", "worker", "--parent", str(os.getpid()))

    @staticmethod
    def _forget(process: subprocess.Popen[bytes]) -> None:
        with suppress(Error), closing(connection):  # otherwise its record runs out by itself
            Worker.objects.filter(name=Worker.name_of(process.pid)).delete()


def _sharing_the_file() -> set[int]:
    """The live workers of this machine, if they share SQLite's one write lock."""
    if upkeep.embedded():
        with outlasting_the_database():
            here = Worker.objects.alive().on_this_machine()
            return {int(worker.name.partition("@")[0]) for worker in here}
    return set()
