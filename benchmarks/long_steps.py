"""How long others wait for a worker that is in a very long step, for every method.

    python -m benchmarks.long_steps [METHOD ...]

A real `evoweb up` has one worker. Each figure is the seconds until a default GA has finished, which
is queued beside the long step, or right after the click on Pause, Cancel or Delete. After a click
the clock also runs until the long step's process has ended.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks.site import finished
from engine.spec import METHODS
from tests.site.processes import Server, wait_until

BUTTONS = ["pause", "cancel", "delete"]
SLOW_LEARNER = {"name": "gp", "population": 2000, "generations": 20_000, "target_fitness": None}
ON_DIGITS = {"problem": "digits", "learner": SLOW_LEARNER}
LONG_STEPS: dict[str, dict[str, Any]] = {
    "ga": {
        "problem": {"name": "max_sat", "variables": 100, "clauses": 500_000},
        "population": 1_000_000,
    },
    "hill_climbing": {"problem": {"name": "nk", "length": 50_000, "k": 4}, "tries": 10**7},
    "gp": {"population": 100_000, "max_search_rows": 200_000},
    "gabil": {"population": 50_000, "max_rules": 100},
    "baldwin": {"problem": "digits", "network": {"hidden": 256, "steps": 1000}},
    "tree": ON_DIGITS,
    "bagging": ON_DIGITS,
    "adaboost": ON_DIGITS,
    "ecoc": ON_DIGITS,
    "stacking": {"problem": "digits", "learners": [SLOW_LEARNER]},
}


def table_for(site: Server, method: str) -> str | None:
    if method not in ("gp", "gabil"):
        return None
    rows = pd.DataFrame(np.random.default_rng(0).random((1_000_000, 4))).add_prefix("x")
    if method == "gabil":
        rows["x3"] = np.where(rows["x3"] < rows["x0"], "yes", "no")
    return site.upload("/api/datasets", rows.to_parquet())["id"]


def seconds_to_make_way(site: Server, request: dict[str, Any], button: str | None) -> float:
    path = f"/api/experiments/{site.post('/api/experiments', request)['id']}"
    wait_until(lambda: site.get(path)["status"] == "running", "the run")
    time.sleep(4)
    computing = max(map(psutil.Process, site.child_pids()), key=lambda p: p.cpu_percent(0.2))
    began = time.perf_counter()
    if button:
        site.delete(path) if button == "delete" else site.post(f"{path}/{button}")
    finished(site, {"method": "ga"}, 1)
    if button:
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda: not computing.cpu_percent(0.1), "the step's end")
    seconds = time.perf_counter() - began
    if button != "delete":
        site.delete(path)
    # The next trial must not find a second process waiting.
    for pid in site.child_pids():
        with suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
    finished(site, {"method": "ga"}, 1)
    return seconds


def main() -> None:
    assert LONG_STEPS.keys() == METHODS.paths.keys()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as site:
        wait_until(lambda: not site.pids("warmup"), "the warm-up")
        print(f"{'':14}" + "".join(f"{name:>8}" for name in ["beside", *BUTTONS]))
        for method in sys.argv[1:] or LONG_STEPS:
            spec = {"method": method, "max_seconds": 86_400} | LONG_STEPS[method]
            request = {"spec": spec, "dataset": table_for(site, method)}
            times = [seconds_to_make_way(site, request, button) for button in [None, *BUTTONS]]
            print(f"{method:14}" + "".join(f"{seconds:8.1f}" for seconds in times), flush=True)


if __name__ == "__main__":
    main()
