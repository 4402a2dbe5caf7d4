"""Gets the kernels ready at start-up, so that the first click need not wait for the compiler.

A child process of low priority compiles them to disk, and this one only loads them: compiling
in a thread would hold the GIL and the compiler's lock against whatever a user starts meanwhile.
"""

import fcntl
import logging
import os
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from numba.core import event

import engine
from evoweb.home import data_folder
from evoweb.jobs.children import start_module

# A tiny run for each set of kernels, the likeliest first.
SPECS: list[dict[str, Any]] = [
    {"method": "ga", "generations": 3},
    {"method": "ga", "generations": 3, "problem": "royal_road"},
    {"method": "bagging", "members": 3, "problem": "iris"},
    {"method": "adaboost", "members": 3, "problem": "iris"},
    {"method": "stacking", "problem": "iris", "prune": True},
    {"method": "gp", "generations": 2, "population": 50, "problem": "friedman1"},
    {"method": "gp", "generations": 2, "problem": "multiplexer", "schemata": ["a0"]},
    {"method": "gp", "generations": 1, "problem": "block_stacking"},
    {"method": "gp", "generations": 1, "population": 50, "problem": "lowpass_filter"},
    {"method": "gp", "generations": 1, "problem": "parity", "selection": "pair_information"},
    {"method": "hill_climbing", "max_evaluations": 100},
    {"method": "ga", "generations": 3, "problem": "trap"},
    {"method": "tree", "problem": "diabetes"},
    {"method": "gabil", "generations": 3},
    {"method": "baldwin", "generations": 3, "population": 20},
    {"method": "baldwin", "generations": 3, "problem": "hinton_nowlan"},
]

log = logging.getLogger(__name__)


class WarmUp:
    """Calls `on_ready` with each spec as soon as its kernels are on disk."""

    def __init__(self, on_ready: Callable[[dict[str, Any]], object]) -> None:
        self.on_ready = on_ready
        self.compiler: subprocess.Popen[bytes] | None = None
        self.progress = 0.0 if settings.WARM_UP else 1.0
        if settings.WARM_UP:
            self.compiler = start_module(
                __name__, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            threading.Thread(target=self._follow, args=[self.compiler], daemon=True).start()

    @property
    def is_compiling(self) -> bool:
        """False at any later start, which only loads what the first one compiled."""
        return self.progress < 1 and _sign_of_compiling().exists()

    def stop(self) -> None:
        if self.compiler:
            self.compiler.kill()

    def _follow(self, compiler: subprocess.Popen[bytes]) -> None:
        for count, (spec, _) in enumerate(zip(SPECS, compiler.stdout or [], strict=False), 1):
            self.progress = count / len(SPECS)
            self.on_ready(spec)
        self.progress = 1.0  # also if the child died: runs then compile what they need
        compiler.wait()


def load_kernels(run: Callable[[Any], object], spec: dict[str, Any]) -> None:
    try:
        run(spec)
    except Exception as error:
        log.warning("Could not warm up with %s: %r", spec, error)


def run_and_draw(spec: dict[str, Any]) -> None:
    """Pages have kernels and imports of their own."""
    from evoweb import charts

    result = engine.run(spec)
    for chart in charts.available(result).values():
        chart.figure(charts.Scene(result, result.steps[-1], complete=False))


def _sign_of_compiling() -> Path:
    """A file, since the processes of one machine take turns to compile."""
    return data_folder() / "warm-up.compiling"


class _CompilerWatch(event.Listener):
    def on_start(self, event: Any) -> None:
        _sign_of_compiling().touch()

    def on_end(self, event: Any) -> None:
        pass


def compile_to_disk() -> None:
    os.nice(10)
    event.register("numba:compile", _CompilerWatch())  # not raised for a kernel found on disk
    for spec in SPECS:
        # One process compiles, and the others find it done. The parent reports any error.
        with (data_folder() / "warm-up.lock").open("w") as lock, suppress(Exception):
            fcntl.flock(lock, fcntl.LOCK_EX)
            run_and_draw(spec)
        print("done", flush=True)
    _sign_of_compiling().unlink(missing_ok=True)


if __name__ == "__main__":
    compile_to_disk()
