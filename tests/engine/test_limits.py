"""Every method meets the same limits, and its estimates of size are near the truth."""

import tracemalloc
from typing import Literal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import limits
from engine.data.table import Outline, Table
from engine.ensembles import votes
from engine.ensembles.votes import Votes
from engine.records import array_bytes, pack, unpack
from engine.runner import Runner
from engine.spec import METHODS, Spec, parse_spec
from tests.histories import assert_same_history

ON_TABLES = [name for name in METHODS.paths if METHODS[name].takes_table]


def outline(rows=2000, classes=3, columns=5, categories=0):
    names = [f"x{i}" for i in range(columns)]
    return Outline(rows, "y", "classification", classes, names, names, categories=categories)


def table(rows, classes):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    frame["town"] = pd.Categorical(random.integers(rows // 4, size=rows).astype(str))
    signal = frame["a"] + 0.01 * random.normal(size=rows)
    frame["y"] = pd.Categorical(signal.rank().astype(int) * classes // (rows + 1))
    return Table(frame, "y")


@pytest.mark.parametrize("method", METHODS.paths)
@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_SECONDS", "days"), ("MAX_MEMORY", "GB of memory"), ("MAX_RECORD_BYTES", "MB")],
)
def test_every_method_is_held_to_every_limit(method, limit, message, monkeypatch):
    parse_spec({"method": method})
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(engine.InputError, match=message) as caught:
        parse_spec({"method": method})
    assert caught.value.field in METHODS[method].model_fields


@pytest.mark.parametrize("method", METHODS.paths)
def test_max_seconds_admits_a_long_run_and_leaves_its_estimate_alone(method, monkeypatch):
    whole = parse_spec({"method": method}).estimate_seconds(None)
    monkeypatch.setattr(limits, "MAX_SECONDS", 0)
    assert parse_spec({"method": method, "max_seconds": 1e-6}).estimate_seconds(None) == whole


@pytest.mark.parametrize("method", ON_TABLES)
def test_every_method_on_a_table_refuses_too_few_classes_and_too_many(method):
    most = METHODS[method].max_classes
    parse_spec({"method": method}, outline(classes=most))
    for classes in 1, most + 1:
        with pytest.raises(engine.InputError, match=f"needs 2 to {most:,} classes"):
            parse_spec({"method": method}, outline(classes=classes))


class Endless(Spec):
    takes_table = True
    method: Literal["endless"] = "endless"

    def process(self, table): ...

    def view(self, index, kept, report): ...

    def estimate_seconds(self, table):
        return 1e9


def test_a_plug_in_is_held_to_the_limits_without_asking(monkeypatch):
    monkeypatch.setitem(METHODS.paths, "endless", f"{__name__}:Endless")
    parse_spec({"method": "endless", "max_seconds": 5})
    with pytest.raises(engine.InputError, match="11,574 days"):
        parse_spec({"method": "endless"})
    with pytest.raises(engine.InputError, match="classes"):
        parse_spec({"method": "endless", "max_seconds": 5}, outline(classes=1001))


HUGE = {"population": 500_000, "generations": 10**6}
WIDE_NETWORKS = {"method": "baldwin", "population": 2, "network": {"hidden": 256}}


@pytest.mark.parametrize(
    ("spec", "shape", "message"),
    [
        ({"method": "gp", "problem": "friedman1"} | HUGE, None, "days"),
        ({"method": "ga", "problem": {"name": "nk", "length": 2000}} | HUGE, None, "days"),
        ({"method": "gp"}, outline(classes=1000), "2 to 255 classes"),
        ({"method": "tree", "learner": "gp"}, outline(classes=1000), "2 to 255 classes"),
        (WIDE_NETWORKS, outline(columns=5000), "memory"),  # for the probes' children
        ({"method": "stacking"}, outline(rows=50_000, classes=1000), "memory"),
        ({"method": "bagging", "learner": "linear"}, outline(classes=999, categories=5000), "MB"),
        ({"method": "ga", "generations": 10**6, "population": 900, "islands": {"count": 99}}, None,
         "history"),
    ],
)  # fmt: skip
def test_an_oversized_run_is_refused(spec, shape, message):
    with pytest.raises(engine.InputError, match=message):
        parse_spec(spec, shape)


MANY_CLASSES = [
    {"method": "bagging", "members": 3},
    {"method": "bagging", "members": 3, "validation": {"name": "cv", "folds": 4}},
    {"method": "bagging", "members": 3, "learner": "naive_bayes"},
    {"method": "adaboost", "members": 3},
    {"method": "ecoc", "members": 10},
    {"method": "stacking", "learners": ["tree", "naive_bayes"], "combiner": "tree", "folds": 2},
    {"method": "tree"},
]


@pytest.mark.parametrize("keys", MANY_CLASSES, ids=str)
def test_with_many_classes_a_run_stays_in_proportion_to_its_model_and_its_estimate(keys):
    engine.run(keys, table(100, 30))  # loading kernels takes memory too
    rows = table(2000, 250)
    spec = parse_spec(keys | {"seed": 1}, rows.outline)
    tracemalloc.start()
    runner = Runner(spec, rows)
    while not runner.stop_reason:
        runner.advance(1)
    checkpoint, outcome = runner.checkpoint(), runner.outcome()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimate, model = spec.estimate_size(rows.outline), array_bytes(outcome.model)
    assert array_bytes(checkpoint) < 2 * model + 100 * 2000 * spec.validation.fits
    assert model < 2 * estimate.record
    assert peak < 2 * estimate.memory + 2**25  # the tree that every run is compared with


@pytest.mark.parametrize("validation", ["holdout", "none"])
@pytest.mark.parametrize("method", ["bagging", "adaboost", "ecoc"])
def test_neither_pauses_nor_how_votes_are_held_change_a_number(method, validation, monkeypatch):
    rows = table(400, 40)
    keys = {"method": method, "members": 8, "seed": 1, "validation": validation}
    runner = Runner(parse_spec(keys, rows.outline), rows)
    for _ in range(8):
        runner.advance(0)
        runner = Runner(runner.spec, rows, unpack(pack(runner.checkpoint())))
    sparse_at_first = engine.run(keys, rows)
    monkeypatch.setattr(votes, "_CLASSES_A_MEMBER", 1000)
    dense = engine.run(keys, rows)
    assert dense.summary["round"] == 8
    assert runner.outcome().summary == dense.summary
    assert_same_history(sparse_at_first.history, dense.history)
    if method == "adaboost":
        margins = (each.report["rows"]["hardest_margins"] for each in (sparse_at_first, dense))
        np.testing.assert_allclose(*margins, atol=1e-12)


@given(st.integers(2, 60), st.lists(st.sampled_from([0.5, 1.0, 1.5]), min_size=1, max_size=9))
def test_the_leader_is_the_first_class_with_the_most_votes(classes, weights):
    random, totals, held = np.random.default_rng(0), np.zeros((30, classes)), Votes.empty(30)
    for weight in weights:
        chosen = random.integers(min(classes, 4), size=30, dtype=np.int32) * (classes // 4 or 1)
        totals[np.arange(30), chosen] += weight
        held = held.plus(chosen, weight, classes)
        assert held.leaders.tolist() == totals.argmax(axis=1).tolist()
