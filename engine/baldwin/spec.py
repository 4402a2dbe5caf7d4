"""The method `baldwin`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field

from engine.baldwin.genes import GeneMutation, Learning
from engine.baldwin.needle import Guessers, Needle, NeedleView
from engine.baldwin.network import MAX_CATEGORY_INPUTS, Shape, outputs_for
from engine.baldwin.process import NetworkEvolution, NetworksView
from engine.baldwin.tasks import TASKS, BooleanTask
from engine.bits.crossover import CROSSOVERS, BitCrossover, Uniform
from engine.data.builtin import TABLES
from engine.errors import InputError
from engine.evolution.loop import Evolution
from engine.evolution.selection import IndividualSelection
from engine.evolution.spec import chosen_problem
from engine.evolution.view import GenerationView
from engine.records import Record
from engine.settings import BASIC, Choice, Settings
from engine.tabular.spec import Costs, TableSpec

if TYPE_CHECKING:
    from engine.data.table import Outline, Table

PROBLEMS = Choice(TASKS, TABLES)
MAX_POPULATION_WEIGHTS = 10**8
MAX_LESSON_CELLS = 2 * 10**8

ON_TABLES = {"learning_rate": 2.0, "first_spread": 0.3}
HINTON_AND_NOWLAN = {
    "population": 1000,
    "generations": 50,
    "elites": 0,
    "selection": {"name": "proportionate"},
    "crossover": {"name": "single_point", "rate": 1.0},
    "mutation": {"rate": 0.0},
    "learning_cost": 0.0,
}


class Network(Settings):
    """Each individual's network, and how it learns. The needle does not use these."""

    hidden: int = Field(8, ge=1, le=256, title="Hidden units", description="In one softsign layer.")
    steps: int = Field(
        10, ge=1, le=1000, title="Steps in a life", description="Of full-batch gradient descent."
    )
    learning_rate: float = Field(
        3.0, gt=0, le=1000, description="The size of a step, for the mean gradient over the rows."
    )
    first_spread: float = Field(
        1.0, gt=0, le=100, description="The standard deviation of the first generation's weights."
    )
    max_rows: int = Field(
        1000,
        ge=10,
        le=1_000_000,
        title="Rows in a life",
        description="Of more training rows, every life sees the same random sample.",
    )


class Baldwin(TableSpec):
    """Individuals learn during their lives, and that guides which genes spread."""

    title: ClassVar[str] = "Baldwin effect"

    method: Literal["baldwin"] = "baldwin"
    problem: Annotated[Any, PROBLEMS] | None = Field(
        None, description="A built-in task. Leave it out to use a table.", json_schema_extra=BASIC
    )
    learning: Learning = Field(
        "baldwinian",
        description="Baldwinian learning changes fitness but not genes. Lamarckian learning is "
        "written back to the genes.",
        json_schema_extra=BASIC,
    )
    learning_cost: float = Field(
        0.05,
        ge=0,
        le=100,
        title="Cost of learning",
        description="The fitness lost by an individual whose genes are all trainable.",
        json_schema_extra=BASIC,
    )
    change_at: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        title="Environment changes at",
        description="A generation. Until then, networks get their inputs in other places, so that "
        "the table is a new task when it arrives. A needle moves.",
        json_schema_extra=BASIC,
    )
    network: Network = Field(
        default_factory=Network, description="Its size, and how it learns. A needle has none."
    )
    crossover: Annotated[BitCrossover, Choice(CROSSOVERS)] = Field(
        default_factory=Uniform, description="Networks exchange whole hidden units; needles, genes."
    )
    mutation: GeneMutation = Field(
        default_factory=GeneMutation, description="How children change at random."
    )

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        defaults = super().defaults(raw, table) | {
            "population": 200,
            "generations": 150,
            "selection": {"name": "tournament"},
            "crossover": {"name": "uniform"},
        }
        problem = None
        if table is None:
            defaults["problem"] = {"name": "network"}
            problem = chosen_problem(raw, PROBLEMS, "network")
        if isinstance(problem, Needle):
            return defaults | HINTON_AND_NOWLAN | {"validation": {"name": "none"}}
        defaults["study_interval"] = 16  # every probe child has to live a life too
        if isinstance(problem, BooleanTask):
            return defaults | {"validation": {"name": "none"}}
        return defaults | {"network": ON_TABLES}

    @property
    def knows_every_case(self) -> bool:
        return isinstance(self.problem, BooleanTask) and self.validation.name == "none"

    def check(self, table: Outline | None) -> None:
        super().check(table)
        outline, by_fitness = self.outline(table), isinstance(self.selection, IndividualSelection)
        if not by_fitness and (outline is None or self.change_at):
            reason = "this scheme judges by the rows of one unchanging table. Try a tournament."
            raise InputError(reason, "selection")
        if outline is None and self.validation.name != "none":
            raise InputError("the needle has no rows to hold out.", "validation")
        if self.change_at:
            self._check_change(outline)
        if outline is not None:
            self._check_network(outline)
        genes = self.problem.genes if isinstance(self.problem, Needle) else 0
        if self.population * genes > MAX_POPULATION_WEIGHTS:
            reason = f"population × genes is at most {MAX_POPULATION_WEIGHTS:,}."
            raise InputError(reason, "population")

    def _check_change(self, table: Outline | None) -> None:
        if (self.change_at or 0) > self.generations:
            raise InputError(f"the run ends before that, at {self.generations}.", "change_at")
        if table is not None and len(table.inputs) < 2:
            raise InputError("a change moves the inputs about, so it needs two.", "change_at")
        if isinstance(self.problem, BooleanTask) and self.problem.relevant == self.problem.inputs:
            reason = "a change moves the inputs about, so it needs one that is not relevant."
            raise InputError(reason, "change_at")

    def _check_network(self, table: Outline) -> None:
        most = self._shape(table, len(table.inputs) + MAX_CATEGORY_INPUTS * (self.problem is None))
        if self.population * most.weights > MAX_POPULATION_WEIGHTS:
            limit = MAX_POPULATION_WEIGHTS // most.weights
            raise InputError(f"for networks of this size, the limit is {limit:,}.", "population")
        if min(table.rows, self.network.max_rows) * most.inputs > MAX_LESSON_CELLS:
            reason = f"with this table, the limit is {MAX_LESSON_CELLS // most.inputs:,}."
            raise InputError(reason, "network.max_rows")

    def _shape(self, table: Outline, inputs: int) -> Shape:
        return Shape(inputs, self.network.hidden, outputs_for(table.classes))

    def costs(self, table: Outline | None) -> Costs:
        if table is None:
            genes = self.problem.genes if isinstance(self.problem, Needle) else 0
            return Costs(2e-7 + 5e-9 * genes, 8 * genes)
        shape = self._shape(table, len(table.inputs) + min(table.categories, MAX_CATEGORY_INPUTS))
        passes = 1.0 + self.network.steps * (self.learning != "none")
        passes *= 1.5 if self.learning == "lamarckian" else 1
        rows = min(table.rows, self.network.max_rows)
        a_row = 0.04 * shape.weights + 0.5 * shape.hidden + 0.1 * shape.hidden * shape.outputs
        birth = (1000 + 40 * shape.weights + passes * rows * a_row) / 1e9
        return Costs(birth, 8 * shape.weights, 32 * rows * shape.inputs, 100 * birth)

    def process(self, table: Table | None) -> Evolution:
        if not isinstance(self.problem, Needle):
            return NetworkEvolution.on_table(self, table)
        life = self.learning, self.learning_cost, self.change_at
        species = Guessers(self.problem, *life, self.crossover, self.mutation)
        return Evolution(self, species, optimum=self.problem.genes)

    def view(self, index: int, kept: Record, report: Record) -> GenerationView:
        if isinstance(self.problem, Needle):
            return NeedleView(kept, report)
        return NetworksView(kept, report, self.network.hidden)
