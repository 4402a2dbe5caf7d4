"""Starting this package's code as a process of its own, and noticing that one is frozen."""

import os
import pkgutil
import subprocess
import sys
import time
from typing import Any

import django
import psutil

from evoweb.cli import collect_garbage_less_often

FROZEN_SECONDS = 5.0


def start_module(module: str, *words: str, **streams: Any) -> subprocess.Popen[bytes]:
    """It imports from where this process does, and so not from the current folder."""
    path = filter(None, sys.path)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    command = [sys.executable, "-P", "-m", module, *words]
    return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, **streams)


def start_function(path: str, *words: str, **streams: Any) -> subprocess.Popen[bytes]:
    """Call `module:function` with these words, once Django is set up."""
    return start_module(__name__, path, *words, **streams)


class Freezes:
    """A process that has been stopped by a signal keeps its locks, and so holds up the others."""

    def __init__(self) -> None:
        self.stopped: dict[int, tuple[float, float]] = {}  # by pid: first and last seen so

    def is_frozen(self, pid: int) -> bool:
        """To be asked about once a second."""
        now = time.monotonic()
        first, last = self.stopped.pop(pid, (now, now))
        try:
            if psutil.Process(pid).status() != psutil.STATUS_STOPPED:
                return False
        except psutil.Error:
            return False
        if now - last > FROZEN_SECONDS:  # this process was stopped too, as Ctrl-Z does
            first = now
        self.stopped[pid] = first, now
        return now - first >= FROZEN_SECONDS


if __name__ == "__main__":
    collect_garbage_less_often()
    django.setup()
    pkgutil.resolve_name(sys.argv[1])(*sys.argv[2:])
