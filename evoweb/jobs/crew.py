"""The worker processes of `evoweb up`. One that dies is replaced."""

import logging
import os
import subprocess
import threading
import time
from contextlib import suppress

from django.db import Error, connection

from evoweb.jobs.children import start_module
from evoweb.jobs.models import Worker

RESTART_SECONDS = 1.0
GRACE_SECONDS = 5.0  # after which a worker in a long step is killed; the step is repeated later

log = logging.getLogger(__name__)


class Crew:
    def __init__(self, size: int) -> None:
        self.processes = [self._start() for _ in range(size)]
        self.stopping = threading.Event()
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
            for place, process in enumerate(self.processes):
                if process.poll() is not None:
                    log.warning("A worker ended with status %s. Starting another.", process.poll())
                    self._forget(process)
                    self.processes[place] = self._start()

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        return start_module("evoweb", "worker", "--parent", str(os.getpid()))

    @staticmethod
    def _forget(process: subprocess.Popen[bytes]) -> None:
        try:
            Worker.objects.filter(name=Worker.name_of(process.pid)).delete()
        except Error:  # its record runs out by itself
            connection.close()
