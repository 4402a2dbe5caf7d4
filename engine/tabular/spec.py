"""The keys that every evolutionary method on a table shares."""

from __future__ import annotations

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from engine.data.builtin import TABLES, BuiltinTable
from engine.data.splits import VALIDATIONS, Holdout, Validation
from engine.errors import InputError
from engine.evolution.selection import SELECTIONS, Selection, Tournament
from engine.evolution.spec import PROBE_BIRTHS, EvolutionSpec
from engine.evolution.survival import SURVIVALS, Children, Survival
from engine.limits import Size
from engine.settings import BASIC, Choice, Registry, Settings
from engine.spec import naming_the_field
from engine.tabular.column_choice import MAX_COLUMNS
from engine.tabular.instruments.schedule import Schedule
from engine.tabular.pair_selection import PairInformation

if TYPE_CHECKING:
    from engine.data.table import Outline, Table

TABLE_SELECTIONS = Registry(  # schemes that look at outputs row by row
    "table_selections",
    pair_information="engine.tabular.pair_selection:PairInformation",
    lexicase="engine.evolution.lexicase:Lexicase",
)
TABLE_SURVIVALS = Registry(
    "table_survivals", ensemble="engine.tabular.ensemble_survival:EnsembleSurvival"
)
MAX_LEXICASE_POPULATION = 50_000  # each choice filters the whole population
MAX_CLASSES = 255
MAX_PAIRS_COMPARED = 2**23  # in one generation


class Costs(NamedTuple):
    """What differs between methods in the estimates of time and size."""

    birth: float  # seconds to vary and score one child
    genome_bytes: float
    table_bytes: float = 0  # of the method's own layout of the rows
    ending: float = 0  # seconds to choose the model


class EnsembleSettings(Settings):
    """The few individuals that together say most about the target."""

    title: ClassVar[str] = "Ensemble"

    max_members: int = Field(6, ge=1, le=12, title="Most members", description="Its greatest size.")
    epsilon: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="Ask for the smallest final ensemble that is sufficient to within this share. "
        "Left out, the size with the least cross-validated error is taken.",
    )
    predicts: bool | None = Field(
        None,
        description="Whether the final ensemble, rather than one individual, is the saved model. "
        "Left out, it is when fitness or survival goes by information, or epsilon is given.",
    )


class TableSpec(EvolutionSpec):
    """A method with problems of its own declares `problem` again, with a wider Choice."""

    takes_table: ClassVar[bool] = True
    max_classes: ClassVar[int] = MAX_CLASSES

    problem: Annotated[Any, Choice(TABLES)] | None = Field(
        None, description="A built-in table. Leave it out to use your own.", json_schema_extra=BASIC
    )
    validation: Annotated[Validation, Choice(VALIDATIONS)] = Field(
        default_factory=Holdout, description="Which rows are held out to be scored."
    )
    selection: Annotated[Selection, Choice(SELECTIONS, TABLE_SELECTIONS)] = Field(
        default_factory=Tournament, description="How parents are drawn.", json_schema_extra=BASIC
    )
    survival: Annotated[Survival, Choice(SURVIVALS, TABLE_SURVIVALS)] = Field(
        default_factory=Children, description="Who passes into the next generation."
    )
    ensemble: EnsembleSettings = Field(
        default_factory=EnsembleSettings, description="The ensemble that the population holds."
    )
    terminals: Literal["all", "information"] = Field(
        "all",
        description="Use every input column, or only those that inform the target, alone or in "
        "company, more than any columns inform a shuffled target.",
    )
    study_interval: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        description="Generations between the costly measurements: probe matings, and the whole "
        "population's NI. Left out, they take about a tenth of a large run. The run is the same.",
    )

    @property
    def by_information(self) -> bool:
        """Whether fitness is NI."""
        return False

    @property
    def ensemble_predicts(self) -> bool:
        asked = self.ensemble
        if asked.predicts is not None:
            return asked.predicts
        return self.by_information or self.survival.name == "ensemble" or asked.epsilon is not None

    def outline(self, table: Outline | None) -> Outline | None:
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
        self._check_lexicase()
        if outline := self.outline(table):
            with naming_the_field("validation"):
                self.validation.check(outline)
            self._check_sizes(outline)
        elif not self.has_rows:
            self._refuse_information()

    @property
    def has_rows(self) -> bool:
        """Whether individuals give outputs row by row, as information needs."""
        return self.problem is None or isinstance(self.problem, BuiltinTable)

    def _check_sizes(self, table: Outline) -> None:
        if self.terminals == "information" and len(table.inputs) > MAX_COLUMNS:
            reason = f"the search compares every pair, so it takes at most {MAX_COLUMNS:,} columns."
            raise InputError(reason, "terminals")
        if self.population * self._pairs_compared > MAX_PAIRS_COMPARED:
            most = MAX_PAIRS_COMPARED // self._pairs_compared
            raise InputError(f"with these pairs to compare, the limit is {most:,}.", "population")

    @property
    def _pairs_compared(self) -> int:
        """For each child, at most."""
        selection = self.selection
        return max(selection.candidates, 32) if isinstance(selection, PairInformation) else 0

    @property
    def information_seconds(self) -> float:
        """Roughly what selecting by information adds to a generation."""
        binned = self.by_information or self._pairs_compared or self.survival.name == "ensemble"
        return self.population * (7e-6 * bool(binned) + 6e-8 * self._pairs_compared)

    @abstractmethod
    def costs(self, table: Outline | None) -> Costs:
        """Given the outline of the table that the run uses."""

    def estimate_seconds(self, table: Outline | None) -> float:
        outline = self.outline(table)
        if outline is None:
            return self.search_seconds(None)
        return self.validation.fits * self.search_seconds(outline) + self._measuring(outline)

    def search_seconds(self, table: Outline | None) -> float:
        """One run without instruments, as a fold or an ensemble's member is."""
        costs, cells = self.costs(table), table.rows * len(table.inputs) if table else 0
        each = 3e-4 * self.island_count + self.information_seconds
        evolving = self.expected_births * costs.birth + self.expected_generations * each
        return 0.02 + 2e-7 * cells + costs.ending + evolving

    def _measuring(self, table: Outline) -> float:
        """With costly individuals, the probes' children can outweigh a small population."""
        size, generations = self.population / self.island_count, self.expected_generations
        schedule = Schedule(math.ceil(size - self.elites), table.rows, self.study_interval)
        studies = 1 + min(generations, schedule.opening) + generations / schedule.interval
        study = PROBE_BIRTHS * self.costs(table).birth + (PROBE_BIRTHS + 2 * size) * 4e-6
        return study + self.island_count * (studies * study + generations * (1e-3 + 1e-6 * size))

    def estimate_size(self, table: Outline | None) -> Size:
        outline = self.outline(table)
        costs, followed = self.costs(outline), len(getattr(self, "schemata", ()))
        size = self.size_with(costs.genome_bytes, 108 + 5 * followed)
        cells = (outline.rows + outline.test_rows) * len(outline.inputs) if outline else 0
        return size._replace(memory=size.memory + costs.table_bytes + 24 * cells)

    def _check_lexicase(self) -> None:
        breeding = self.population // self.island_count
        if self.selection.name == "lexicase" and breeding > MAX_LEXICASE_POPULATION:
            reason = (
                f"lexicase selection works for at most {MAX_LEXICASE_POPULATION:,} individuals."
            )
            raise InputError(reason, "population")

    def _refuse_information(self) -> None:
        asked = {
            "fitness": self.by_information,
            "selection": self.selection.name == "pair_information",
            "survival": self.survival.name == "ensemble",
            "terminals": self.terminals == "information",
            "function_choice": getattr(self, "function_choice", "") == "information",
            "ensemble": self.ensemble_predicts,
        }
        for key in filter(asked.get, asked):
            raise InputError("information needs rows, and this problem has none.", key)
