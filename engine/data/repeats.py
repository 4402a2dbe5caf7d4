"""Finds rows that are copies of one another, as opposed to equal by chance.

A copy of a training row among the test rows makes a model that memorises look good. But in a table
with few possible rows, new cases really do repeat old ones, and those repeats must be left alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
import scipy

if TYPE_CHECKING:
    import pandas as pd

    from engine.data.table import Table

FEWEST_DISTINCT = 20  # fewer different rows than this are all the rows there can be
FEWEST_PASTED = (
    70  # fewer, in equal numbers, may be a design with every combination of a few values
)
FEW_VALUES = 20  # columns with no more than these often restate each other, as one-hot columns do
RARE = 0.1  # a row is rare if fewer twins than this are expected
EXCESS, SURPRISE = 5, 1e-4  # rare rows must repeat so many times too often, with so small a p
COMMON = 0.1  # a row that makes up more of the table than this is a usual case, and no copy

# The runs of a batch share their table.
_found: WeakKeyDictionary[Table, dict[str | None, np.ndarray | None]] = WeakKeyDictionary()


def copies_in(table: Table, withheld: str | None = None) -> np.ndarray | None:
    """A number for each row, which copies share. None if no row is repeated beyond chance."""
    known = _found.setdefault(table, {})
    if withheld not in known:
        inputs = [name for name in table.inputs if name != withheld]
        known[withheld] = _copies(table.frame, inputs, table.target)
    return known[withheld]


def _copies(frame: pd.DataFrame, inputs: list[str], target: str) -> np.ndarray | None:
    same_inputs = _numbered(frame, inputs)
    if same_inputs.max() + 1 == len(frame):
        return None
    same_row = _refined(same_inputs, frame[target])
    _, firsts, counts = np.unique(same_row, return_index=True, return_counts=True)
    if len(counts) < FEWEST_DISTINCT or counts.max() == 1:
        return None
    if _is_pasted_whole(counts):
        copied = counts > 1
    else:
        twins = _expected_twins(frame.iloc[firsts], inputs, target) * counts.mean()
        if not _rare_rows_repeat(twins, counts):
            return None
        copied = (counts > 1) & (twins < 1) & (counts <= COMMON * len(frame))
    # By inputs alone, or a row's twin with another target would train a model against it.
    is_grouped = np.isin(same_inputs, same_inputs[firsts[copied]])
    alone = len(frame) + np.arange(len(frame))
    groups = np.unique(np.where(is_grouped, same_inputs, alone), return_inverse=True)[1]
    return groups if copied.any() else None


def _is_pasted_whole(counts: np.ndarray) -> bool:
    """Chance does not give nine rows in ten a multiple of the same count."""
    times = np.bincount(counts).argmax()
    return bool(len(counts) >= FEWEST_PASTED and times > 1 and np.mean(counts % times == 0) >= 0.9)


def _rare_rows_repeat(twins: np.ndarray, counts: np.ndarray) -> bool:
    rare = twins < RARE
    found, expected = np.count_nonzero(counts[rare] > 1), twins[rare].sum()
    return found > EXCESS * expected and scipy.special.pdtrc(found - 1, expected) < SURPRISE


def _expected_twins(distinct: pd.DataFrame, inputs: list[str], target: str) -> np.ndarray:
    """For each of these different rows, how many of the others chance would have made equal to it.

    Columns depend on each other, so the others that agree with it are counted, over as many columns
    as any does. Each further column multiplies that by the share of the row's value in it, or by
    the share's root if it has few values.
    """
    levels = {name: distinct[name].nunique(dropna=False) for name in [*inputs, target]}
    cells, twins = np.zeros(len(distinct), np.int64), np.full(len(distinct), len(distinct) - 1.0)
    for name in [*sorted(inputs, key=levels.__getitem__), target]:
        codes = distinct[name].factorize(use_na_sentinel=False)[0]
        share = (np.bincount(codes)[codes] / len(codes)) ** (
            1 if levels[name] > FEW_VALUES else 0.5
        )
        cells = _refined(cells, distinct[name])
        agreeing = np.bincount(cells)[cells] - 1
        twins = np.where(agreeing > 0, agreeing, twins * share)
    return twins


def _numbered(frame: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """A number for each row, which rows that are equal in these columns share."""
    cells = np.zeros(len(frame), np.int64)
    for name in columns:
        cells = _refined(cells, frame[name])
        if cells.max() + 1 == len(frame):  # with measurements, after a column or two
            break
    return cells


def _refined(cells: np.ndarray, column: pd.Series) -> np.ndarray:
    import pandas as pd

    codes, values = column.factorize(use_na_sentinel=False)
    return pd.factorize(cells * len(values) + codes)[0]
