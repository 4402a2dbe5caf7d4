"""The rows that a learner is fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from engine.analysis.cells import rows_by_cell
from engine.data.splits import at_rows, deal_folds
from engine.kernels import kernel
from engine.randomness import Stream, below, generator

Derived = TypeVar("Derived")


@dataclass(frozen=True, eq=False)
class Sample:
    values: np.ndarray  # (rows, columns), as `Encoding.matrix` gives them
    levels: np.ndarray  # categories in each column; 0 for a number
    target: np.ndarray  # int32 classes, or float64
    classes: int  # 0 for regression
    groups: np.ndarray | None = None
    copies: np.ndarray | None = None  # a number for each row, shared by rows that repeat each other
    _derived: dict[Any, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def by_class(self) -> np.ndarray:
        """The rows' numbers, one class after another."""
        return rows_by_cell(self.target) if self.classes else np.arange(len(self), dtype=np.int32)

    def derived(self, make: Callable[[np.ndarray, np.ndarray], Derived]) -> Derived:
        """`make(values, levels)`, computed once for all the members fitted to these rows."""
        if make not in self._derived:
            self._derived[make] = make(self.values, self.levels)
        return self._derived[make]

    def relabelled(self, target: np.ndarray, classes: int) -> "Sample":
        return replace(self, target=target, classes=classes)

    def with_inputs(self, values: np.ndarray, levels: np.ndarray) -> "Sample":
        return Sample(values, levels, self.target, self.classes, self.groups, self.copies)

    def take(self, rows: np.ndarray) -> "Sample":
        together = at_rows(self.groups, rows), at_rows(self.copies, rows)
        return Sample(self.values[rows], self.levels, self.target[rows], self.classes, *together)

    def folds(self, count: int, random: Stream) -> list[np.ndarray]:
        """A mask of the rows to leave out, for each fold that has any."""
        strata = self.target if self.classes else np.zeros(len(self), np.int8)
        fold = deal_folds(strata, self.groups, count, generator(random), self.copies)
        return [fold == number for number in np.unique(fold)]


@kernel
def bootstrap(rows: int, random: Stream) -> np.ndarray:
    """How often each row is drawn, in as many draws as there are rows."""
    counts = np.zeros(rows)
    for _ in range(rows):
        counts[below(random, rows)] += 1
    return counts


def error_of(predicted: np.ndarray, actual: np.ndarray) -> float:
    """The share of wrong classes, or the root of the mean squared error. NaN without rows."""
    if not len(actual):
        return np.nan
    if actual.dtype.kind != "f":
        return np.count_nonzero(predicted != actual) / len(actual)
    misses = predicted - actual
    unit = float(np.abs(misses).max()) or 1.0  # squares of very large or small units overflow
    misses /= unit
    return unit * float(np.square(misses).sum() / len(actual)) ** 0.5
