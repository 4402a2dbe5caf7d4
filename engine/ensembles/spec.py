"""The keys and checks that every method on a table shares."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from engine.data.builtin import TABLES, BuiltinTable
from engine.data.encoding import MAX_CATEGORIES
from engine.data.splits import VALIDATIONS, Holdout, Validation
from engine.ensembles.fits import Fit
from engine.ensembles.grower import Grower
from engine.ensembles.learners import LEARNERS
from engine.ensembles.learners.base import Cost, Learner
from engine.ensembles.learners.tree import PRUNED_TREE
from engine.ensembles.process import EnsembleProcess
from engine.ensembles.view import RoundView
from engine.errors import InputError
from engine.limits import Size
from engine.records import Record
from engine.settings import BASIC, Choice
from engine.spec import Spec, naming_the_field

if TYPE_CHECKING:
    from engine.data.table import Outline, Table

MAX_MEMBERS = 5_000

AnyLearner = Annotated[Learner, Choice(LEARNERS)]


def members_field(default: int | None, description: str, title: str = "Members") -> Any:
    limits: dict[str, Any] = {"ge": 1, "le": MAX_MEMBERS, "json_schema_extra": BASIC}
    return Field(default, title=title, description=description, **limits)


def learner_field(default: Learner, description: str = "What each member is.") -> Any:
    return Field(default, title="Learner", description=description, json_schema_extra=BASIC)


class TableSpec(Spec):
    step_name: ClassVar[str] = "round"
    length_key: ClassVar[str] = "members"
    takes_table: ClassVar[bool] = True
    needs_classes: ClassVar[bool] = False
    size_key: ClassVar[str] = "members"
    record_name: ClassVar[str] = "the model"
    memory_advice: ClassVar[str] = "Use fewer members or folds, or a sample of the rows."
    stop_notes: ClassVar[dict[str, str]] = {}  # a sentence for each of the method's own reasons

    problem: Annotated[BuiltinTable, Choice(TABLES)] | None = Field(
        None,
        title="Built-in table",
        description="Left out when you bring a table of your own.",
        json_schema_extra=BASIC,
    )
    validation: Annotated[Validation, Choice(VALIDATIONS)] = Field(
        Holdout(),
        title="Validation",
        description="Which rows the test error comes from. They are only ever scored.",
        json_schema_extra=BASIC,
    )
    shared_baseline: bool = Field(
        True,
        title="Shared baseline",
        description="The single tree that a run is compared with depends only on the split, so "
        "every method shows the same one.",
    )

    @property
    @abstractmethod
    def rounds(self) -> int: ...

    @abstractmethod
    def grower(self, fit: Fit) -> Grower: ...

    @abstractmethod
    def cost(self, table: Outline) -> Cost:
        """Of all the members of one fit."""

    def member_name(self, index: int) -> str:
        return f"member {index + 1}"

    @property
    def is_the_baseline(self) -> bool:
        """Whether the run fits the very tree that every run is compared with."""
        return False

    @property
    def reserve(self) -> float:
        """The share of training rows that is kept from the members, for choosing among them."""
        return 0.0

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        return {"problem": {"name": "waveform"}} if table is None else {}

    def outline(self, table: Outline | None) -> Outline:
        if table is not None and self.problem is not None:
            raise InputError("leave this out when a table is given.", "problem")
        if self.problem is not None:
            return self.problem.outline
        if table is None:
            raise InputError("name a built-in table, or give a table of your own.", "problem")
        return table

    def check(self, table: Outline | None) -> None:
        outline = self.outline(table)
        if not outline.inputs:
            raise InputError("The table has no input column to learn from.")
        self._check_target(outline)
        with naming_the_field("validation"):
            self.validation.check(outline)

    def _check_target(self, table: Outline) -> None:
        if self.needs_classes and table.task == "regression":
            raise InputError(
                f"{self.title} predicts classes, but {table.target!r} is a number. "
                "Use bagging or stacking, or read the target as classes.",
                "method",
            )

    def estimate_size(self, table: Outline | None) -> Size:
        """A model is held again in its checkpoint and its record, and once more as it is packed."""
        outline = self.outline(table)
        cost, rows = self.cost(outline), outline.rows + outline.test_rows
        per_fit = rows * (9 * len(outline.inputs) + 100 + self.bytes_a_row(outline)) + cost.cached
        per_fit += cost.bytes if self.reserve else cost.bytes / self.rounds
        return Size(self.validation.fits * per_fit + cost.memory + 4 * cost.bytes, cost.bytes)

    def bytes_a_row(self, table: Outline) -> float:
        """Of the method's running values, which a round holds twice."""
        return 0

    def estimate_seconds(self, table: Outline | None) -> float:
        outline = self.outline(table)
        laying_out = 5e-3 + 5e-8 * outline.rows * len(outline.inputs)
        baseline = 0 if self.is_the_baseline else cost_of(PRUNED_TREE, outline, 1).seconds
        return self.validation.fits * (laying_out + baseline + self.cost(outline).seconds)

    def process(self, table: Table | None) -> EnsembleProcess:
        if self.problem is not None:
            table = self.problem.table(self.seed)
        if table is None:
            raise InputError("This run needs its table.")
        return EnsembleProcess(self, table)

    def view(self, index: int, kept: Record, report: Record) -> RoundView:
        return RoundView(index, report)


class EnsembleSpec(TableSpec):
    prune: bool = Field(
        False,
        title="Prune by information",
        description="Keep only the few members that are jointly sufficient, with a read-out.",
        json_schema_extra=BASIC,
    )
    prune_members: int = Field(
        10,
        ge=1,
        le=50,
        title="Most members kept",
        description="The largest size that pruning tries.",
    )
    prune_fraction: float = Field(
        0.3,
        ge=0.05,
        le=0.8,
        title="Rows for pruning",
        description="The share of training rows (at most 5,000) kept from the members, "
        "on which pruning judges them.",
    )

    @property
    def reserve(self) -> float:
        return self.prune_fraction if self.prune else 0.0

    def check(self, table: Outline | None) -> None:
        super().check(table)
        outline = self.outline(table)
        if self.prune and outline.rows < 20:
            raise InputError(f"pruning needs 20 rows, and the table has {outline.rows}.", "prune")
        if self.prune and outline.classes > MAX_CATEGORIES:
            raise InputError(f"pruning takes at most {MAX_CATEGORIES} classes.", "prune")


def cost_of(
    learner: Learner, table: Outline, count: int, classes: int | None = None, *, soft: bool = False
) -> Cost:
    """Of `count` members, which are fitted one after another."""
    own = table.classes if classes is None else classes
    one = learner.cost(table.rows, len(table.inputs), own)
    one += learner.cost_of_categories(table.rows, table.categories, own)
    scoring = 1e-4 + table.rows * (1e-8 + 3e-9 * min(table.classes, 4 * count))
    each = one.bytes + soft * one.soft_bytes
    return Cost(count * (one.seconds + scoring), count * each, one.memory, one.cached)
