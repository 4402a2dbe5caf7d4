"""Rows repeated beyond chance stay on one side of every split; honest repeats are left alone."""

import itertools

import numpy as np
import pandas as pd
import pytest

import engine
from engine.data.repeats import copies_in
from engine.data.splits import CrossValidation, Holdout
from engine.data.table import Table
from engine.programs.numeric.species import _split
from engine.spec import parse_spec, stored_spec


def table_of(inputs, target, rows=slice(None), **more):
    frame = pd.DataFrame(inputs).add_prefix("x").astype(float)
    frame = frame.assign(y=pd.Categorical(target)).iloc[rows].reset_index(drop=True)
    return Table(frame.assign(**more), "y", dict.fromkeys(more, "set aside by choice"))


def coin_tosses(rows=200, **more):
    random = np.random.default_rng(0)
    inputs, target = random.normal(size=(rows, 3)).round(3), random.integers(2, size=rows)
    return table_of(inputs, target, np.tile(np.arange(rows), 3), **more)


PASTED = coin_tosses()
DRAWS = {
    "measurements": lambda random: random.normal(size=(300, 4)).round(1),
    "many categories": lambda random: random.integers(4, size=(300, 20)),
}


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("again", [300, 30])
def test_copies_are_found_whether_all_rows_or_some_were_pasted(kind, again):
    random = np.random.default_rng(again)
    rows = random.permutation([*range(300), *range(again)])
    found = copies_in(table_of(DRAWS[kind](random), random.integers(2, size=300), rows))
    assert np.array_equal(found[:, None] == found, rows[:, None] == rows)


@pytest.mark.parametrize("rows", [60, 500, 5000])
@pytest.mark.parametrize("kind", ["even", "skewed", "correlated", "one-hot", "designed"])
def test_the_repeats_of_a_table_with_few_possible_rows_are_left_alone(kind, rows):
    random = np.random.default_rng(rows)
    inputs = random.choice(3, (rows, 4), p=[0.8, 0.15, 0.05] if kind == "skewed" else None)
    if kind == "correlated":
        inputs = np.where(random.random(inputs.shape) < 0.7, inputs[:, :1], inputs)
    if kind == "one-hot":
        inputs = np.eye(3)[inputs].reshape(rows, -1)
    if kind == "designed":
        inputs = np.tile(list(itertools.product([0, 1], repeat=5)), (rows // 30, 1))
    for noise in (0, 0.2):
        target = (inputs[:, 0] + (random.random(len(inputs)) < noise)) % 2
        assert copies_in(table_of(inputs, target)) is None


@pytest.mark.parametrize("kind", [Holdout, CrossValidation])
@pytest.mark.parametrize("by", [{}, {"group": "batch"}, {"order": "line"}])
def test_no_test_row_has_a_copy_among_the_training_rows(kind, by):
    table = coin_tosses(batch=np.arange(600) // 10, line=np.arange(600.0))
    plan = kind(**by).plan(table, 0)
    scored = [split for split in plan.splits if len(split.test)]
    assert len(scored) == (1 if kind is Holdout else 10) and "400 rows repeat" in plan.error_rows
    for split in scored:
        assert not set(split.train % 200) & set(split.test % 200)
        assert "group" not in by or not set(split.train // 10) & set(split.test // 10)


@pytest.mark.parametrize(
    "validation", [Holdout(group="batch"), CrossValidation(group="batch", folds=3)]
)
def test_groups_that_are_copies_of_each_other_are_not_said_to_be_kept_together(validation):
    note = validation.plan(coin_tosses(batch=np.arange(600) // 200), 0).error_rows
    assert "far too low" in note and "one side" not in note


def test_classes_stay_in_proportion_and_no_fold_is_empty():
    held = PASTED.frame.y.iloc[Holdout().plan(PASTED, 3).splits[0].test].value_counts()
    assert (abs(held - PASTED.frame.y.value_counts() / 4) <= 3).all()
    _, *folds = CrossValidation(folds=90).plan(coin_tosses(30), 0).splits
    assert [len(fold.test) for fold in folds] == [3] * 30


def test_a_coin_toss_cannot_be_learned_from_copies():
    bagged = engine.run({"method": "bagging", "members": 25, "validation": "cv", "seed": 0}, PASTED)
    assert 0.4 < bagged.summary["test_error"] < 0.6 and 0.4 < bagged.summary["oob_error"] < 0.6
    spec = {"method": "stacking", "learners": ["tree"], "validation": "none", "seed": 0}
    assert 0.4 < engine.run(spec, PASTED).history["out_of_fold_error"][0] < 0.6


def test_rows_kept_for_choosing_have_no_copy_among_those_learned_from():
    fit = parse_spec({"method": "bagging", "prune": True}, PASTED.outline).process(PASTED).main
    assert not {*map(tuple, fit.sample.values)} & {*map(tuple, fit.selection.values)}
    train = parse_spec({"method": "gp"}, PASTED.outline).process(PASTED).fold.train
    searched, kept = ({*map(tuple, train.values[rows])} for rows in _split(train, 0.3, 0))
    assert kept and not searched & kept


@pytest.mark.parametrize("method", ["bagging", "gp"])
def test_only_a_stored_spec_is_taken_to_be_older_than_the_keys_that_it_lacks(method):
    filled = parse_spec({"method": method}, PASTED.outline).model_dump(mode="json")
    assert stored_spec(filled).model_dump(mode="json") == filled
    edited = filled | {"validation": {"name": "cv", "folds": 5}}
    edited.pop("shared_baseline", None)
    for spec, is_new in (parse_spec(edited, PASTED.outline), True), (stored_spec(edited), False):
        assert spec.validation.group_repeats == getattr(spec, "shared_baseline", is_new) == is_new
