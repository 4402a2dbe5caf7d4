"""Compiles or loads the kernels in the background, so that the first click need not wait."""

import fcntl
import importlib
import logging
import threading
from typing import Any

from django.conf import settings

import engine

# The likeliest first. Other problems add only a small fitness kernel each.
SPECS: list[dict[str, Any]] = [
    {"method": "ga", "generations": 3},
    {"method": "ga", "generations": 3, "problem": "royal_road"},
    {"method": "bagging", "members": 3, "problem": "iris"},
    {"method": "hill_climbing", "max_evaluations": 100},
    {"method": "ga", "generations": 3, "problem": "trap"},
    {"method": "tree", "problem": "diabetes"},
]
LIBRARIES = ["pandas", "sklearn.datasets", "sklearn.model_selection"]

log = logging.getLogger(__name__)


def start(idle: threading.Event) -> None:
    # Not in the thread: these fail if two threads import them at once, and a run might.
    for library in LIBRARIES:
        importlib.import_module(library)
    threading.Thread(target=_warm, args=(idle,), daemon=True).start()


def _warm(idle: threading.Event) -> None:
    for spec in SPECS:
        idle.wait()
        with (settings.HOME / "warm-up.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # one worker compiles; the others load what it made
            try:
                engine.run(spec)
            except Exception:
                log.warning("Could not warm up with %s", spec, exc_info=True)
