"""A typed table with a target, and its outline."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from engine.data.values import Reading

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Outline:
    """Enough to check a spec and estimate its time without loading the rows. Plain JSON."""

    rows: int
    target: str
    task: Task
    classes: int  # 0 for regression
    inputs: list[str]
    columns: list[str]  # those set aside too: they can still group or order a split
    test_rows: int = 0  # of a separate test table
    categories: int = field(default=0, compare=False)  # of all inputs, for estimates; 0 if unknown
    # What keeps a column from grouping or ordering a split. Known only for stored tables.
    few_values: dict[str, int] = field(default_factory=dict)  # how many, if no more than 100
    unordered: list[str] = field(default_factory=list)  # with blanks, or text that has no order


@dataclass(frozen=True, eq=False)
class Table:
    """Inputs are float64 (NaN is missing) or pandas categoricals of text.

    The target has no missing cell. For classification it is a categorical whose categories are
    the labels as in the file (text, integers or booleans); for regression it is float64.
    """

    frame: pd.DataFrame
    target: str
    set_aside: dict[str, str] = field(default_factory=dict)  # column of the frame -> the reason
    notices: list[str] = field(default_factory=list)  # what the reader dropped, assumed or saw
    test: Table | None = None  # scored in place of a split
    # Each row's number in its file, as an editor or a spreadsheet shows it. A DataFrame's rows
    # count from 1. None for built-in tables, and for those that 0.1.0 stored.
    row_numbers: np.ndarray | None = None
    reading: Reading = field(default_factory=Reading)

    @property
    def task(self) -> Task:
        return "classification" if self.frame[self.target].dtype == "category" else "regression"

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.frame if name != self.target and name not in self.set_aside]

    def unknown_test_labels(self) -> tuple[int, str]:
        """How many test rows are of a class that this table lacks, and a sentence naming those."""
        if self.test is None or self.task == "regression":
            return 0, ""
        labels = self.test.frame[self.target]
        unknown = labels[~labels.isin(self.frame[self.target].cat.categories)]
        named = ", ".join(f"{label!r:.60}" for label in unknown.unique()[:5])
        rows = f"{len(unknown):,} of {len(labels):,} test rows"
        sentence = f"The training table lacks the class of {rows}: {named}."
        return len(unknown), sentence if named else ""

    def _categories(self) -> int:
        from engine.data.encoding import MAX_CATEGORIES  # it is built on this module

        types = self.frame.dtypes[self.inputs]
        return sum(min(len(t.categories), MAX_CATEGORIES) for t in types if t == "category")

    @cached_property
    def outline(self) -> Outline:
        return Outline(
            rows=len(self.frame),
            target=self.target,
            task=self.task,
            classes=self.frame[self.target].nunique() if self.task == "classification" else 0,
            inputs=self.inputs,
            columns=list(self.frame),
            categories=self._categories(),
            test_rows=0 if self.test is None else len(self.test.frame),
        )
