"""Which rows train and which are scored."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
import scipy
from pydantic import Field

from engine.data.repeats import copies_in
from engine.errors import InputError
from engine.randomness import SPLITTING, generator, stream
from engine.settings import BASIC, Registry, Settings, suggest
from engine.spec import SHUFFLES

if TYPE_CHECKING:
    import pandas as pd

    from engine.data.table import Outline, Table

VALIDATIONS = Registry(
    "validations",
    holdout="engine.data.splits:Holdout",
    cv="engine.data.splits:CrossValidation",
    none="engine.data.splits:NoValidation",
)

NO_ROWS = np.empty(0, np.int64)
MAX_FOLDS = 100
_ORDERS = (
    "Use numbers or dates such as 2024-12-31, or read the table with the option dates set to "
    "day_first or month_first."
)


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray
    separate: bool = False  # `test` counts rows of the table's own test table


@dataclass(frozen=True)
class Plan:
    splits: list[Split]  # the first gives the saved model; errors pool the test rows of all
    error_rows: str  # a sentence: where the reported error comes from
    groups: np.ndarray | None = None  # for each row, so that inner splits keep groups whole too
    copies: np.ndarray | None = None  # likewise for repeated rows, each set within one group
    masked: dict[str, str] = field(default_factory=dict)  # for a reader who may not see the table


class Validation(Settings):
    name: str
    group_repeats: bool = Field(
        True,
        title="Keep repeated rows together",
        description="Rows that repeat more often than chance explains stay on one side of every "
        "split, so that no model is scored on a copy of a row that it learned.",
    )

    @property
    def fits(self) -> int:
        return 1

    @property
    def withheld(self) -> str | None:
        """A column that learners must not see."""
        return None

    def check(self, table: Outline) -> None:
        """Raise InputError if the table cannot be split this way."""

    def plan(self, table: Table, seed: int) -> Plan:
        """It is the same for every method, and for seeds that share their last four digits."""
        return self.split(table, generator(stream(seed % SHUFFLES, SPLITTING, 0)))

    @abstractmethod
    def split(self, table: Table, random: np.random.Generator) -> Plan: ...

    def _copies(self, table: Table) -> np.ndarray | None:
        return copies_in(table, self.withheld) if self.group_repeats else None


class NoValidation(Validation):
    """Train on every row. There is then no test error."""

    title: ClassVar[str] = "No test rows"

    name: Literal["none"] = "none"

    def split(self, table: Table, random: np.random.Generator) -> Plan:
        every_row = np.arange(len(table.frame))
        note = "No rows were held out: there is no test error."
        return Plan([Split(every_row, NO_ROWS)], note, copies=self._copies(table))


class ByColumn(Validation):
    group: str | None = Field(
        None,
        title="Group column",
        description="Rows that share its value, such as a patient, stay on one side of every "
        "split. It is not used as an input.",
    )
    order: str | None = Field(
        None,
        title="Order column",
        description="A number or date. Test rows always come after the rows trained on.",
    )

    @property
    def withheld(self) -> str | None:
        return self.group

    def check(self, table: Outline) -> None:
        if self.group is not None and self.order is not None:
            raise InputError("split by a group column or by an order column, not both.", "order")
        for key, name in (("group", self.group), ("order", self.order)):
            if name is not None and name not in table.columns:
                hint = suggest(name, table.columns[:50])
                raise InputError(f"the table has no column {name[:60]!r}. {hint}", key)
            if name == table.target:
                raise InputError("choose a column other than the target.", key)
        if table.inputs == [self.group]:
            raise InputError("this is the table's only input, so none would be left.", "group")

    def _check_values(self, table: Outline, groups: int, blocks: int) -> None:
        """What `split` would find, as far as the outline knows it."""
        if self.order in table.unordered:
            raise InputError(f"{self.order!r} has blanks, or no certain order. {_ORDERS}", "order")
        for key, name, needed in [("group", self.group, groups), ("order", self.order, blocks)]:
            if name in table.few_values:
                _require_values(table.few_values[str(name)], needed, name, key)

    def _groups(self, table: Table, needed: int) -> np.ndarray | None:
        if self.group is None:
            return None
        groups = table.frame[self.group].factorize(use_na_sentinel=False)[0]
        _require_values(groups.max() + 1, needed, self.group, "validation.group")
        return _joined(groups, self._copies(table), needed)

    def _blocks(self, table: Table, shares: np.ndarray) -> np.ndarray:
        """Number the rows by block, cutting near each cumulative share but never within a tie."""
        ranks = _orderable(table.frame[str(self.order)]).factorize(sort=True)[0]
        _require_values(ranks.max() + 1, len(shares) + 1, self.order, "validation.order")
        ranks = _as_first_copy(ranks, self._copies(table), len(shares) + 1)
        cuts = np.searchsorted(np.cumsum(np.bincount(ranks)), shares * len(ranks) - 1e-9)
        steps = np.arange(len(cuts))
        spare = np.minimum(np.maximum.accumulate(cuts - steps), ranks.max() - len(cuts))
        return np.searchsorted(spare + steps, ranks)


class Holdout(ByColumn):
    """Score on rows set aside before training, or on the separate test table if there is one."""

    title: ClassVar[str] = "Holdout"

    name: Literal["holdout"] = "holdout"
    test_fraction: float = Field(
        0.25,
        gt=0,
        le=0.9,
        title="Test fraction",
        description="The share of rows to set aside, with the classes in proportion.",
        json_schema_extra=BASIC,
    )

    def check(self, table: Outline) -> None:
        super().check(table)
        if table.rows < 2 and not table.test_rows:
            raise InputError("one row cannot be split. Use the validation 'none'.", "name")
        if self.group is not None or not table.test_rows:  # a test table needs no order
            self._check_values(table, 2, 2)

    def split(self, table: Table, random: np.random.Generator) -> Plan:
        rows, groups = np.arange(len(table.frame)), self._groups(table, 2)
        copies = self._copies(table)
        if table.test is not None:
            test = np.arange(len(table.test.frame))
            note = f"The test error comes from the {len(test):,} rows of the separate test table."
            count, unknown = table.unknown_test_labels()
            masked = {"error_rows": note} if count else {}
            note = f"{note} {unknown}".rstrip()
            return Plan([Split(rows, test, separate=True)], note, groups, copies, masked)
        if self.order is not None:
            held = self._blocks(table, np.array([1 - self.test_fraction])) == 1
            how = f"the last by {self.order!r}"
        else:
            held = held_out(_strata(table), groups, self.test_fraction, random, copies)
            how = "drawn at random" if groups is None else f"whole groups of {self.group!r}"
        note = f"The test error comes from {held.sum():,} held-out rows of {len(rows):,}, {how}."
        splits = [Split(rows[~held], rows[held])]
        return Plan(splits, note + _repeats_note(copies, splits), groups, copies)


class CrossValidation(ByColumn):
    """Score each row with a model that did not train on it, and save one fitted on every row."""

    title: ClassVar[str] = "Cross-validation"

    name: Literal["cv"] = "cv"
    folds: int = Field(
        10,
        ge=2,
        le=MAX_FOLDS,
        title="Folds",
        description="Parts to score in turn, each with the classes in proportion.",
        json_schema_extra=BASIC,
    )

    @property
    def fits(self) -> int:
        return self.folds + 1

    def check(self, table: Outline) -> None:
        super().check(table)
        if self.folds > table.rows:
            raise InputError(f"the table has only {table.rows} rows. Use fewer folds.", "folds")
        self._check_values(table, self.folds, self.folds + 1)

    def split(self, table: Table, random: np.random.Generator) -> Plan:
        rows, groups = np.arange(len(table.frame)), self._groups(table, self.folds)
        copies = self._copies(table)
        if self.order is not None:
            block = self._blocks(table, np.arange(1, self.fits) / self.fits)
            splits = [Split(rows[block < b], rows[block == b]) for b in range(1, self.fits)]
            how = f"in order of {self.order!r}, each scored by a model of the rows before it"
        else:
            fold = deal_folds(_strata(table), groups, self.folds, random, copies)
            splits = [Split(rows[fold != f], rows[fold == f]) for f in np.unique(fold)]
            how = "each scored by a model of the others"
            how = how if groups is None else f"of whole groups of {self.group!r}, {how}"
        scored = sum(len(split.test) for split in splits)
        note = f"The test error pools {scored:,} rows in {len(splits)} folds, {how}."
        note += "" if table.test is None else " The separate test table is not used."
        note += _repeats_note(copies, splits)
        return Plan([Split(rows, NO_ROWS), *splits], note, groups, copies)


def at_rows(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if groups is None else groups[rows]


def held_out(
    strata: np.ndarray,
    groups: np.ndarray | None,
    share: float,
    random: np.random.Generator,
    copies: np.ndarray | None = None,
) -> np.ndarray:
    """A mask of about `share` of the rows, leaving some on each side."""
    if groups is not None and np.ptp(groups):
        groups = np.unique(groups, return_inverse=True)[1]
        groups = random.permutation(groups.max() + 1)[groups]
        taken = np.cumsum(np.bincount(groups))[:-1]
        return groups <= np.argmin(np.abs(taken - share * len(groups)))
    if copies is not None:
        _, firsts, original = np.unique(copies, return_index=True, return_inverse=True)
        return held_out(strata[firsts], None, share, random)[original]
    order = _shuffled_within(strata, random)
    company = np.bincount(strata)[strata[order]] > 1  # a class's only row stays in training
    order = order[company] if company.any() else order
    count = min(max(round(share * len(strata)), 1), len(order) - 1)
    held = np.zeros(len(strata), bool)
    held[order[((np.arange(count) + 0.5) * len(order) / max(count, 1)).astype(int)]] = True
    return held


def deal_folds(
    strata: np.ndarray,
    groups: np.ndarray | None,
    folds: int,
    random: np.random.Generator,
    copies: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's fold. Rows are dealt class by class, and groups from the largest down."""
    if groups is not None and np.ptp(groups):
        _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        turn = np.argsort(_shuffled_within(-sizes, random)) % (2 * folds)
        return np.minimum(turn, 2 * folds - 1 - turn)[groups]
    if copies is not None:
        _, firsts, original = np.unique(copies, return_index=True, return_inverse=True)
        return deal_folds(strata[firsts], None, folds, random)[original]
    return np.argsort(_shuffled_within(strata, random)) % folds


def _joined(groups: np.ndarray, copies: np.ndarray | None, needed: int) -> np.ndarray:
    """Groups that hold copies of one row become one group, unless that leaves too few."""
    if copies is None:
        return groups
    count = groups.max() + 1
    edges = np.ones(len(groups)), (groups, count + copies)
    graph = scipy.sparse.coo_array(edges, shape=(count + copies.max() + 1,) * 2)
    found, joined = scipy.sparse.csgraph.connected_components(graph, directed=False)
    return joined[groups] if found >= needed else groups


def _as_first_copy(ranks: np.ndarray, copies: np.ndarray | None, needed: int) -> np.ndarray:
    """Copies of a row all take the earliest one's place in the order, unless too few are left."""
    if copies is None:
        return ranks
    earliest = np.full(copies.max() + 1, ranks.max())
    np.minimum.at(earliest, copies, ranks)
    places, moved = np.unique(earliest[copies], return_inverse=True)
    return moved if len(places) >= needed else ranks


def _repeats_note(copies: np.ndarray | None, splits: list[Split]) -> str:
    if copies is None:
        return ""
    repeats = len(copies) - copies.max() - 1
    rows = "One row repeats another" if repeats == 1 else f"{repeats:,} rows repeat others"
    if any(np.isin(copies[split.test], copies[split.train]).any() for split in splits):
        return (
            f" {rows}, and this column cannot keep the copies together, so the test error may be "
            "far too low. Remove them, or split by another column."
        )
    return f" {rows}, beyond what chance explains: copies were kept on one side of each split."


def _shuffled_within(strata: np.ndarray, random: np.random.Generator) -> np.ndarray:
    order = random.permutation(len(strata))
    return order[np.argsort(strata[order], kind="stable")]


def _strata(table: Table) -> np.ndarray:
    if table.task == "regression":
        return np.zeros(len(table.frame), np.int8)
    return table.frame[table.target].array.codes


def outline_for_splits(table: Table) -> Outline:
    """With what lets a split by a column be refused before the rows are loaded."""
    few_values, unordered = {}, []
    for name in table.frame:
        values = table.frame[name].drop_duplicates()
        if len(values) <= MAX_FOLDS:
            few_values[name] = len(values)
        try:
            _orderable(values)
        except InputError:
            unordered.append(name)
    return replace(table.outline, few_values=few_values, unordered=unordered)


def _orderable(column: pd.Series) -> pd.Series:
    import pandas as pd

    name = column.name
    if blanks := int(column.isna().sum()):
        raise InputError(f"{name!r} is blank in {blanks:,} of the rows.", "validation.order")
    if column.dtype.kind not in "fiuM":
        text = column.astype(str)
        column = pd.to_numeric(text, errors="coerce")
        if column.isna().any():
            column = pd.to_datetime(text, errors="coerce", format="ISO8601", utc=True)
        if column.isna().any():
            reason = (
                f"{name!r} holds {text[column.isna()].iloc[0][:60]!r}, which has no certain order"
            )
            raise InputError(f"{reason}. {_ORDERS}", "validation.order")
    return column


def _require_values(found: int, needed: int, name: str | None, key: str) -> None:
    if found < needed:
        advice = " Use fewer folds." * (found > 2 or (found == 2 and key.endswith("group")))
        reason = f"this split needs {needed} values of {name!r}, which has {found}."
        raise InputError(reason + advice, key)
