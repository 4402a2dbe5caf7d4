"""A table laid out for learning: one fit for the saved model, and one for each fold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.data.encoding import Columns, Encoding, columns_of, learn_encoding
from engine.data.splits import NO_ROWS, Plan, Split, at_rows, held_out
from engine.data.table import Table
from engine.ensembles.sample import Sample
from engine.randomness import INITIALISATION, SPLITTING, VARIATION, Stream, generator, stream
from engine.spec import SHUFFLES

MAX_SELECTION_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Fit:
    """`values` holds the rows to fit to, then those kept for choosing members, then test rows."""

    seed: int
    number: int
    encoding: Encoding
    values: np.ndarray
    rows: np.ndarray  # where the training rows, both parts, are in the table
    test_rows: np.ndarray
    sample: Sample
    selection: Sample
    test_target: np.ndarray  # a label that only a test table has is past the last class

    @cached_property
    def test(self) -> slice:
        return slice(len(self.sample) + len(self.selection), None)

    def random(self, step: int, purpose: int = VARIATION) -> Stream:
        return stream(self.seed, purpose, self.number << 32 | step)

    def tie_breaks(self, by_split: bool) -> Stream:
        """For a single learner. `by_split` makes them the same in every run that has this split."""
        seed = self.seed % SHUFFLES if by_split else self.seed
        return stream(seed, INITIALISATION, self.number << 32)


def lay_out(table: Table, inputs: list[str], plan: Plan, seed: int, reserve: float) -> list[Fit]:
    """`reserve` is the share of each fit's training rows to keep from its members."""
    columns = columns_of(table, inputs)
    test_columns = (
        columns_of(table.test, inputs) if table.test and plan.splits[0].separate else columns
    )
    return [
        _fit(columns, test_columns, table.target, split, plan, seed, number, reserve)
        for number, split in enumerate(plan.splits)
    ]


def _fit(
    columns: Columns,
    test_columns: Columns,
    target: str,
    split: Split,
    plan: Plan,
    seed: int,
    number: int,
    reserve: float,
) -> Fit:
    labels, classes = columns.values[target], len(columns.categories.get(target, ()))
    train, reserved = split.train, NO_ROWS
    if reserve:
        strata = labels[train] if classes else np.zeros(len(train), np.int8)
        share = min(reserve, MAX_SELECTION_ROWS / len(train))
        random = generator(stream(seed, SPLITTING, number + 1))
        groups, copies = at_rows(plan.groups, train), at_rows(plan.copies, train)
        held = held_out(strata, groups, share, random, copies)
        train, reserved = train[~held], train[held]
    encoding = learn_encoding(columns, target, train)
    known = np.concatenate([train, reserved])
    if split.separate:
        values = np.vstack([encoding.matrix(columns, known), encoding.matrix(test_columns)])
    else:
        values = encoding.matrix(columns, np.concatenate([known, split.test]))

    def part(rows: np.ndarray, start: int) -> Sample:
        own = values[start : start + len(rows)]
        together = at_rows(plan.groups, rows), at_rows(plan.copies, rows)
        return Sample(own, encoding.levels, labels[rows], classes, *together)

    test_target = test_columns.values[target][split.test]
    if classes and split.separate:
        test_target = _recoded(columns, test_columns, target)[test_target]
    samples = part(train, 0), part(reserved, len(train))
    return Fit(seed, number, encoding, values, known, split.test, *samples, test_target)


def _recoded(columns: Columns, test_columns: Columns, target: str) -> np.ndarray:
    index = {label: code for code, label in enumerate(columns.categories[target])}
    codes = [index.get(label, len(index)) for label in test_columns.categories[target]]
    return np.array(codes, np.int32)
