"""Fitting (through engine.run, instruments on) and predicting, against scikit-learn and LightGBM.

python -m benchmarks.ensembles [small] [large] [scale]
"""

import resource
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import pandas as pd
from sklearn import datasets
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import engine


def seconds(work: Callable[[], Any], repeat: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def generated(rows: int) -> tuple[Any, Any]:
    return datasets.make_classification(rows, 20, n_informative=10, flip_y=0.05, random_state=0)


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
    learner = {"name": "tree", "max_depth": depth, "min_leaf": 1}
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
    for rows in (1_000, 100_000, 1_000_000):
        table = table_of(*generated(rows))
        spent = seconds(lambda t=table: engine.run({"method": "bagging", "members": 10}, t), 1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        print(f"10 bagged trees, {rows:,} x 20: {spent:.2f} s; peak so far {peak:.0f} MB")


def main(parts: list[str]) -> None:
    if "scale" in parts:
        scale()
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
        main(sys.argv[1:] or ["scale", "small", "large"])
