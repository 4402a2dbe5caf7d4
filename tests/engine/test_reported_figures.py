"""Figures that users set beside one another, or look up in their own files."""

import numpy as np
import pandas as pd
import pytest

import engine


@pytest.mark.parametrize("validation", ["holdout", "cv"])
def test_every_method_shows_the_same_single_tree_on_one_split(validation):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(120, 9))).add_prefix("x")
    table = engine.read_table(frame.assign(y=random.choice([*"abc"], 120)), target="y")
    methods = [
        {"method": "tree"},
        {"method": "bagging", "members": 2},
        {"method": "bagging", "members": 2, "prune": True},
        {"method": "adaboost", "members": 2},
        {"method": "stacking", "members": 1},
    ]
    summaries = [
        engine.run(spec | {"validation": validation, "seed": 10_000 * number}, table).summary
        for number, spec in enumerate(methods, 1)
    ]
    shown = {(summary["tree_train_error"], summary["tree_test_error"]) for summary in summaries}
    assert shown == {(summaries[0]["train_error"], summaries[0]["test_error"])}


def test_the_hardest_rows_are_numbered_as_in_the_file_and_named_by_their_identifiers(tmp_path):
    random = np.random.default_rng(0)
    lines = ["sample_id,x,label"] + [
        f"S{7000 + row},{x:.4f},{'' if row % 9 == 0 else 'ab'[int(x + random.normal() > 0)]}"
        for row, x in enumerate(random.normal(size=150))
    ]
    (path := tmp_path / "samples.csv").write_text("\n".join(lines))
    spec = {"method": "adaboost", "members": 3, "learner": "stump", "seed": 0}
    last = engine.run(spec, engine.read_table(path)).at(-1)
    assert last.numbered_as_in_file and len(last.hardest_rows) == 10
    for row in last.hardest_rows:
        name, x, label = lines[row["row"] - 1].split(",")
        assert (row["identifiers"], row["label"]) == ({"sample_id": name}, label)
        assert float(row["cells"]["x"]) == float(x)


def test_probabilities_are_binned_before_their_information_is_measured():
    random = np.random.default_rng(0)
    target, chances = random.integers(2, size=3200), random.random((2, 3200))
    eighths = np.array([pd.qcut(row, 8, labels=False) for row in chances])
    wanted = engine.pairwise_information([*eighths, target], target)
    for kind in float, object:
        found = engine.pairwise_information(np.array([*chances, target], kind), target)
        np.testing.assert_allclose(found.mutual_information, wanted.mutual_information)
        np.testing.assert_allclose(found.joint_ni, wanted.joint_ni)
    assert wanted.mutual_information[0, 1] < 0.02
    assert engine.information(chances[0], chances[1]).sufficiency < 0.01
    assert engine.information(np.arange(64.0), np.arange(64)).mutual_information == pytest.approx(6)
