"""The keys that every evolutionary method on a table shares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from engine.data.builtin import TABLES, BuiltinTable
from engine.data.splits import VALIDATIONS, Holdout, Validation
from engine.errors import InputError
from engine.evolution.selection import SELECTIONS, Selection, Tournament
from engine.evolution.spec import EvolutionSpec
from engine.settings import BASIC, Choice, Registry
from engine.spec import naming_the_field

if TYPE_CHECKING:
    from engine.data.table import Outline, Table

TABLE_SELECTIONS = Registry(  # schemes that look at outputs row by row
    "table_selections",
)


class TableSpec(EvolutionSpec):
    """A method with problems of its own declares `problem` again, with a wider Choice."""

    takes_table: ClassVar[bool] = True

    problem: Annotated[Any, Choice(TABLES)] | None = Field(
        None, description="A built-in table. Leave it out to use your own.", json_schema_extra=BASIC
    )
    validation: Annotated[Validation, Choice(VALIDATIONS)] = Field(
        default_factory=Holdout, description="Which rows are held out to be scored."
    )
    selection: Annotated[Selection, Choice(SELECTIONS, TABLE_SELECTIONS)] = Field(
        default_factory=Tournament, description="How parents are drawn.", json_schema_extra=BASIC
    )

    def outline(self, table: Outline | None) -> Outline | None:
        """Of the table that the run uses; None for a problem that has no rows."""
        return self.problem.outline if isinstance(self.problem, BuiltinTable) else table

    def table(self, given: Table | None) -> Table:
        table = self.problem.table(self.seed) if isinstance(self.problem, BuiltinTable) else given
        if table is None:
            raise InputError("this run needs its table.", "problem")
        return table

    def check(self, table: Outline | None) -> None:
        if self.problem is not None and table is not None:
            raise InputError("give either a problem or a table, not both.", "problem")
        if self.problem is None and table is None:
            raise InputError('give a table, or a problem such as {"name": "iris"}.', "problem")
        if outline := self.outline(table):
            with naming_the_field("validation"):
                self.validation.check(outline)
