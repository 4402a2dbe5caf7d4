"""Genetic programming: the spec."""

from __future__ import annotations

import math
import pkgutil
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.data.builtin import TABLES, BuiltinTable
from engine.errors import InputError
from engine.evolution.loop import Evolution
from engine.evolution.survival import SURVIVALS, Survival
from engine.problems.program_problem import (
    EXACT,
    PROGRAM_PROBLEMS,
    ProgramProblem,
    SimulatedProblem,
)
from engine.problems.truth_tables import TruthTable
from engine.programs import patterns
from engine.programs.functions import ARITIES, LOGICAL, NAMES
from engine.programs.numeric.species import MAX_CELLS
from engine.programs.patterns import MAX_PATTERNS, tidy
from engine.programs.process import ProgramsOnTable
from engine.programs.settings import ARITHMETIC, ProgramSettings
from engine.programs.survival import Distinct
from engine.programs.trees.notation import word
from engine.programs.view import ProgramView
from engine.records import Record
from engine.settings import BASIC, Choice, Registry, over_defaults
from engine.spec import naming_the_field
from engine.tabular.spec import TABLE_SURVIVALS, Costs, TableSpec

if TYPE_CHECKING:
    from engine.data.table import Outline, Table

PROBLEMS = Choice(PROGRAM_PROBLEMS, TABLES)
PROGRAM_SURVIVALS = Registry("program_survivals", distinct="engine.programs.survival:Distinct")
MAX_POPULATION_WORDS = 10**8

_DEFAULTS: dict[str, Any] = {
    "population": 1000,
    "generations": 100,
    "selection": {"name": "tournament", "size": 3},
    "survival": {"name": "distinct"},
    "crossover": {"name": "subtree"},
    "mutation": {"name": "mixed"},
}


class GeneticProgramming(ProgramSettings, TableSpec):
    """Evolve formulas and programs, as trees."""

    title: ClassVar[str] = "Genetic programming"
    method: Literal["gp"] = "gp"
    problem: Annotated[Any, PROBLEMS] | None = Field(
        None,
        description="A classic problem or a built-in table. Leave it out to use your own table.",
        json_schema_extra=BASIC,
    )
    survival: Annotated[Survival, Choice(SURVIVALS, PROGRAM_SURVIVALS, TABLE_SURVIVALS)] = Field(
        default_factory=Distinct, description="Who passes into the next generation."
    )
    fitness: Literal["error", "information"] = Field(
        "error",
        description="With information, fitness is a program's NI with the target, and a read-out "
        "is fitted at the end. The error still breaks ties, and alone can reach target_fitness.",
    )
    function_choice: Literal["all", "information"] = Field(
        "all",
        description="Use every listed function, or drop each one without which a "
        "short pilot run reaches as much NI.",
    )
    schemata: list[str] = Field(
        default_factory=list,
        title="Subtree patterns",
        max_length=MAX_PATTERNS,
        description="Subtrees to follow, such as (mul x1 *). A * is any subtree, const is any "
        "constant, and weights are ignored.",
    )

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        defaults = _DEFAULTS | {"target_fitness": EXACT}
        problem = None
        if raw.get("problem") is not None or table is None:
            with naming_the_field("problem"):
                problem = PROBLEMS.parse(raw.get("problem") or "koza")
            defaults["problem"] = {"name": problem.name}
            table = problem.outline if isinstance(problem, BuiltinTable) else None
        if table and table.task == "classification":  # as accurate as with all, and readable
            defaults["functions"] = list(ARITHMETIC)
        if isinstance(problem, ProgramProblem):
            defaults["target_fitness"] = problem.optimum
            defaults = over_defaults(problem.preset(), defaults)
        given = defaults | raw
        tunable = given.get("constants", True) is not False and given.get("scaling") != "none"
        return defaults | {"tune_constants": tunable}

    @property
    def schema_hint(self) -> str:
        return f"A subtree such as {getattr(self.problem, 'example_pattern', '(mul * *)')}"

    def unused_keys(self) -> set[str]:
        return set(self.problem.unused_keys if isinstance(self.problem, ProgramProblem) else ())

    @staticmethod
    def schema_text(typed: str) -> str:
        return tidy(typed)

    @field_validator("schemata")
    @classmethod
    def _well_formed(cls, texts: list[str]) -> list[str]:
        return list(dict.fromkeys(map(tidy, texts)))

    @model_validator(mode="after")
    def _suits_the_problem(self) -> Self:
        logical = isinstance(self.problem, TruthTable)
        if logical and (others := [name for name in self.functions if name not in LOGICAL]):
            reason = f"{others[0]!r} does not work on bits. Choose from: {', '.join(LOGICAL)}."
            raise InputError(reason, "functions")
        if (logical or not self.has_rows) and (self.constants or self.scaling != "none"):
            key = "constants" if self.constants else "scaling"
            raise InputError("programs for this problem hold no numbers.", key)
        return self

    @property
    def by_information(self) -> bool:
        return self.fitness == "information"

    @property
    def simulated(self) -> SimulatedProblem:
        assert isinstance(self.problem, SimulatedProblem)
        return self.problem

    def check(self, table: Outline | None) -> None:
        super().check(table)
        self._refuse_unused_keys()
        outline = self.outline(table)
        self._check_patterns(outline)
        classes = outline.classes if outline else 0
        if classes > 2 and self.scaling == "none":
            raise InputError("three classes or more need fitted coefficients.", "scaling")
        words = self._words(classes)
        if self.population * words > MAX_POPULATION_WORDS:
            most = int(MAX_POPULATION_WORDS / words)
            raise InputError(f"at this max_size, the limit is {most:,}.", "population")

    def _refuse_unused_keys(self) -> None:
        """Their defaults pass, so that a filled-in spec can be run again."""
        if not (unused := self.unused_keys()):
            return
        alone = {"problem": self.problem}
        usual = self.model_validate(self.defaults(alone, None) | alone)
        for key in sorted(unused):
            if getattr(self, key) != getattr(usual, key):
                raise InputError("it does nothing for this problem. Leave it out.", key)

    def _check_patterns(self, outline: Outline | None) -> None:
        functions, leaves = dict(zip(NAMES, ARITIES, strict=True)), []
        if outline:
            leaves = [word(name) for name in outline.inputs]
        elif self.schemata:
            notation = self.simulated.species(self).notation
            functions = dict(zip(notation.names, notation.arities, strict=True))
            leaves = [name for name, arity in functions.items() if not arity]
        for text in self.schemata:
            patterns.check(text, functions, leaves)

    def _words(self, classes: int) -> float:
        return 1.5 * self.max_size + (1 + self.max_terms) * max(classes, 1)

    def costs(self, table: Outline | None) -> Costs:
        # Parsimony keeps programs well under a generous limit.
        nodes = min(0.6 * self.max_size, 3 * self.max_size**0.6 if self.parsimony else math.inf)
        genome_bytes = 8 * self._words(table.classes if table else 0)
        if table is None:
            birth = self.simulated.nanoseconds_a_node * nodes / 1e9
            return Costs(birth, genome_bytes, ending=0.05)
        if isinstance(self.problem, TruthTable):
            return Costs((1500 + nodes * (10 + table.rows / 300)) / 1e9, genome_bytes)
        rows = min(0.65 * table.rows, self.max_search_rows)
        nanoseconds = 1500 + nodes * (30 + rows * (0.25 + 0.01 * table.classes))
        nanoseconds += self.tune_constants * nodes * (75 + min(rows, 256) * 0.7)
        inputs = len(table.inputs) + table.categories
        laid_out = min(table.rows * (inputs + table.classes), MAX_CELLS)
        ending = 0.03 + nanoseconds / 1e6 + 0.01 * table.classes + 5e-8 * laid_out
        return Costs(nanoseconds / 1e9, genome_bytes, 24 * laid_out, ending)

    def process(self, table: Table | None) -> Evolution:
        if self.has_rows:
            return ProgramsOnTable.on_table(self, table)
        return pkgutil.resolve_name(self.simulated.process)(self)

    def view(self, index: int, kept: Record, report: Record) -> ProgramView:
        kind = ProgramView if self.has_rows else pkgutil.resolve_name(self.simulated.view)
        return kind(kept, report)
