"""GABIL: matching speed, accuracy on public tables, and its two extensions. One core.

python -m benchmarks.gabil TABLES [matching] [accuracy] [extensions]

TABLES is a folder with mushroom.csv, tic-tac-toe.csv, vote.csv, breast-w.csv, zoo.csv, letter.csv,
and monks-N-train.csv with its test set monks-N.csv.
"""

import argparse
import itertools
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import engine
from engine.rules.genome import unpack_rules
from engine.rules.spec import EXTENSIONS, TEXTBOOK
from engine.spec import parse_spec

SEEDS = {"monks-1": 10, "monks-3": 10, "mushroom": 10, "tic-tac-toe": 10}
SEEDS |= {"vote": 20, "breast-w": 20, "zoo": 20}
SYSTEMS = {
    "Textbook": TEXTBOOK,
    "With AA and DC": TEXTBOOK | EXTENSIONS,
    "With their genes": TEXTBOOK | EXTENSIONS | {"evolve_strategy": True},
    "Default, without": {"method": "gabil", "add_alternative": 0, "drop_condition": 0},
    "Default": {"method": "gabil"},
}


def read(folder: Path, name: str) -> engine.Table:
    if not name.startswith("monks"):
        return engine.read_table(folder / f"{name}.csv")
    train = pd.read_csv(folder / f"{name}-train.csv")
    test = pd.read_csv(folder / f"{name}.csv", header=0, names=train.columns)
    return engine.read_table(train, test=test)


def without_instruments(spec: dict, table: engine.Table | None = None):
    process = parse_spec(spec, table and table.outline).process(table)
    process.equip([])
    return process


def numpy_accuracy(rule_lists: list, one_hot: np.ndarray, target: np.ndarray, default: int):
    """One matrix product counts the conditions that each row breaks, for all of a set's rules."""
    accuracy = np.empty(len(rule_lists))
    for i, (excluded, conclusions) in enumerate(rule_lists):
        matches, labels = excluded @ one_hot == 0, np.full(len(target), default, np.int8)
        for rule in range(len(conclusions) - 1, -1, -1):
            np.copyto(labels, conclusions[rule], where=matches[rule])
        accuracy[i] = np.count_nonzero(labels == target) / len(target)
    return accuracy


def milliseconds(work: partial) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))


def matching(folder: Path) -> None:
    print(
        "| 500 evolved rule sets on | Rows | Rules a set | evoweb | numpy |\n|---|---|---|---|---|"
    )
    for name in ["zoo", "tic-tac-toe", "mushroom", "letter"]:
        process = without_instruments({"method": "gabil", "seed": 0}, read(folder, name))
        species, genomes = process.species, process.evolve(50).genomes
        examples, bits = species.examples, species.layout.bits
        one_hot = np.zeros((bits, examples.sets.rows), np.float32)
        np.put_along_axis(one_hot, examples.codes, 1, axis=0)
        unpacked = [unpack_rules(genome, bits) for genome in genomes]
        lists = [((~r.allowed).astype("f4"), r.conclusions.astype("i1")) for r in unpacked]
        ours = partial(species.evaluate, genomes, 0, None)
        peer = partial(
            numpy_accuracy, lists, one_hot, examples.target.astype("i1"), examples.default
        )
        np.testing.assert_allclose(ours()[1], peer())
        own, other = milliseconds(ours), milliseconds(peer)
        sizes = f"{examples.sets.rows:,} | {species.mean_size(genomes):.0f}"
        print(f"| {name} | {sizes} | {own:.2f} ms | {other:.1f} ms ({other / own:.0f}x) |")


def accuracy(folder: Path) -> None:
    print("| Table | Seeds | Median | Mean | Pruned tree, mean | Rules | Slowest fit |")
    print("|---|---|---|---|---|---|---|")
    for name, seeds in SEEDS.items():
        table, rows = read(folder, name), []
        engine.run({"method": "gabil", "generations": 2}, table)
        for seed in range(seeds):
            began = time.process_time()
            found = engine.run({"method": "gabil", "seed": seed}, table).summary
            scores = 1 - found["test_error"], 1 - found["tree_test_error"], found["rules"]
            rows.append([*scores, time.process_time() - began])
        own, tree, rules, seconds = np.transpose(rows)
        shares = f"{np.median(own):.1%} | {own.mean():.1%} | {tree.mean():.1%}"
        print(f"| {name} | {seeds} | {shares} | {np.median(rules):.0f} | {seconds.max():.2f} s |")


def concept_accuracy(spec: dict, disjuncts: int, conjuncts: int, seed: int) -> float:
    problem = {"name": "ndmc", "disjuncts": disjuncts, "conjuncts": conjuncts}
    halves = {"name": "holdout", "test_fraction": 0.5}
    budget = {"population": 100, "generations": 200, "validation": halves}
    process = without_instruments(spec | budget | {"problem": problem, "seed": seed})
    test = process.fold.test
    return np.mean(process.champion(process.evolve()).predict(test.values) == test.target)


def extensions(folder: Path, seeds: int = 20) -> None:
    print(f"| Concept | {' | '.join(SYSTEMS)} |\n{'|---' * (1 + len(SYSTEMS))}|")
    scores = []
    for n, m in itertools.product(range(1, 5), range(1, 4)):
        own = [[concept_accuracy(s, n, m, seed) for seed in range(seeds)] for s in SYSTEMS.values()]
        scores.append(100 * np.array(own))
        print(f"| {n}D{m}C | {' | '.join(f'{mean:.1f}' for mean in scores[-1].mean(axis=1))} |")
    by_seed = np.mean(scores, axis=0)
    errors = by_seed.std(axis=1, ddof=1) / seeds**0.5
    means = (f"{mean:.1f} ± {e:.1f}" for mean, e in zip(by_seed.mean(1), errors, strict=True))
    print(f"| Mean ± standard error | {' | '.join(means)} |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (matching, accuracy, extensions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("parts", nargs="*", help=f"by default all of: {', '.join(parts)}")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name](arguments.tables)
            print()
