"""Fitting (through engine.run, instruments on) and predicting, against scikit-learn and LightGBM.

python -m benchmarks.ensembles [small] [large] [scale] [upload]
"""

import resource
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import urllib3
from pyarrow.csv import write_csv
from sklearn import datasets
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import engine
from benchmarks.site import finished
from tests.site.processes import Server, wait_until

TEN_TREES = {"method": "bagging", "members": 10, "seed": 0}


def seconds(work: Callable[[], Any], repeat: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def generated(rows: int, noise: float = 0.05) -> tuple[Any, Any]:
    return datasets.make_classification(rows, 20, n_informative=10, flip_y=noise, random_state=0)


def table_of(inputs: Any, labels: Any) -> engine.Table:
    frame = pd.DataFrame(inputs, copy=False).add_prefix("x")
    return engine.Table(frame.assign(y=pd.Categorical(labels)), "y")


def peers(method: str, members: int, depth: int | None) -> tuple[Any, Any]:
    from lightgbm import LGBMClassifier

    tree = DecisionTreeClassifier(max_depth=depth)
    light = {"n_estimators": members, "n_jobs": 1, "verbose": -1, "min_child_samples": 1}
    if method == "adaboost":
        boosted = LGBMClassifier(max_depth=depth, num_leaves=2**depth, **light)
        return AdaBoostClassifier(tree, n_estimators=members, random_state=0), boosted
    forest = {"boosting_type": "rf", "subsample": 0.632, "subsample_freq": 1, "num_leaves": 4096}
    bagged = BaggingClassifier(tree, n_estimators=members, random_state=0)
    return bagged, LGBMClassifier(**forest, **light)


def compare(name: str, data: tuple[Any, Any], method: str, members: int, depth: int | None) -> None:
    table, repeat = table_of(*data), 3 if len(data[1]) < 10_000 else 1
    learner = {"name": "tree", "max_depth": depth, "min_leaf": 1, "pruned": False}
    spec = {"method": method, "members": members, "learner": learner, "validation": "none"}
    result, (peer, light) = engine.run(spec | {"seed": 0}, table), peers(method, members, depth)
    fit = seconds(lambda: engine.run(result.spec, table), 3)
    peer_fit, light_fit = (seconds(lambda m=model: m.fit(*data), repeat) for model in (peer, light))
    rows = table.frame[table.inputs]
    predict = seconds(lambda: result.predict(rows), 3)
    peer_predict = seconds(lambda: peer.predict(data[0]), 3)
    print(
        f"| {name} | {method}, {result.summary['members']} / {len(peer.estimators_)} "
        f"| {fit * 1e3:.1f} | {peer_fit * 1e3:.0f} ({peer_fit / fit:.1f}x) "
        f"| {light_fit * 1e3:.0f} ({light_fit / fit:.1f}x) "
        f"| {predict * 1e3:.1f} | {peer_predict * 1e3:.1f} ({peer_predict / predict:.1f}x) |",
        flush=True,
    )


def scale() -> None:
    engine.run(TEN_TREES, table_of(*generated(1_000)))
    for noise, rows in product((0.05, 0.5), (100_000, 1_000_000)):
        table = table_of(*generated(rows, noise))
        spent = seconds(lambda t=table: engine.run(TEN_TREES, t), 1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        name = f"10 bagged trees, {rows:,} x 20, {noise:.0%} of labels random"
        print(f"{name}: {spent:.2f} s; peak so far {peak:.0f} MB", flush=True)


def upload() -> None:
    """From a CSV of a million rows to a finished run, through the API of a real `evoweb up`."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as user:
        site, path = Server(Path(folder)), Path(folder, "million.csv")
        inputs, labels = generated(1_000_000)
        columns = {f"x{number}": values.round(4) for number, values in enumerate(inputs.T)}
        write_csv(pa.table(columns | {"y": labels}), path)
        try:
            site.start()
            wait_until(lambda: not site.pids("warmup"), "the warm-up")
            job, usage = user.submit(upload_and_run, site, path), {}
            while not job.done():
                usage |= usage_under(site.process.pid)
                time.sleep(0.2)
            job.result()
            print(*(usage | usage_under(site.process.pid)).values(), sep="\n")
        finally:
            site.kill()


def upload_and_run(site: Server, path: Path) -> None:
    headers, content = {"Authorization": f"Bearer {site.token}"}, path.read_bytes()
    url, fields = f"{site.url}/api/datasets", {"file": (path.name, content)}
    began = time.perf_counter()
    reply = urllib3.request("POST", url, fields=fields, headers=headers, timeout=None)
    assert reply.status == 201, reply.data
    read = time.perf_counter()
    print(f"Upload of {len(content) / 2**20:.0f} MB: {read - began:.1f} s", flush=True)
    finished(site, TEN_TREES, 1, dataset=reply.json()["id"])
    print(f"10 bagged trees: {time.perf_counter() - read:.1f} s")


def usage_under(pid: int) -> dict[int, str]:
    """A line for this process and each living descendant, from Linux's own accounts."""
    folder, found = Path(f"/proc/{pid}"), {}
    with suppress(OSError, IndexError):  # it has just ended
        peak = int((folder / "status").read_text().split("VmHWM:")[1].split()[0]) / 2**10
        ticks = sum(map(int, (folder / "stat").read_text().rpartition(")")[2].split()[11:13]))
        command = " ".join((folder / "cmdline").read_text().split("\0")[1:])
        found[pid] = f"  peak {peak:5.0f} MB, {ticks / 100:5.1f} CPU s since start: {command:.70}"
        for children in folder.glob("task/*/children"):
            for child in children.read_text().split():
                found |= usage_under(int(child))
    return found


def main(parts: list[str]) -> None:
    if "scale" in parts:
        scale()
    if "upload" in parts:
        upload()
    if not {"small", "large"} & set(parts):
        return
    print("| Table | Members, ours / theirs | Fit, ms | scikit-learn | LightGBM ", end="")
    print("| Predict, ms | scikit-learn |\n|---|---|---|---|---|---|---|")
    for name in ("iris", "wine", "breast_cancer") if "small" in parts else ():
        data = getattr(datasets, f"load_{name}")(return_X_y=True)
        compare(name, data, "bagging", 50, None)
        compare(name, data, "adaboost", 50, 1)
    if "large" in parts:
        compare("50,000 x 20", generated(50_000), "bagging", 10, None)
        compare("50,000 x 20", generated(50_000), "adaboost", 20, 3)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or ["scale", "upload", "small", "large"])
