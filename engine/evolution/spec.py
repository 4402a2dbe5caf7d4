"""The keys that every evolutionary method shares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from engine.analysis.diversity import niche_counts
from engine.errors import InputError
from engine.evolution.selection import SELECTIONS, Selection, Tournament
from engine.evolution.survival import SURVIVALS, Children, Survival
from engine.islands.settings import Islands
from engine.limits import Size
from engine.process import Process
from engine.settings import BASIC, Choice, over_defaults
from engine.spec import Spec, naming_the_field

if TYPE_CHECKING:
    from engine.data.table import Table

MAX_SHARING_POPULATION = 10_000  # sharing compares every pair
PROBE_BIRTHS = 1200  # the most children that one round of probe matings breeds


def chosen_problem(raw: dict[str, Any], problems: Choice, default: str) -> Any:
    """Parsed ahead of the other keys, since it brings their defaults."""
    given = over_defaults(raw, {"problem": {"name": default}})["problem"]
    with naming_the_field("problem"):
        return problems.parse(given or default)


class SearchSpec(Spec):
    """The stopping rules: the first one reached ends the run."""

    generations: int = Field(
        100, ge=0, le=1_000_000, description="Stop after this many.", json_schema_extra=BASIC
    )
    target_fitness: float | None = Field(
        None,
        description="Stop on reaching this fitness. By default the problem's optimum, if known; "
        "with none, the run goes on past it.",
    )
    max_evaluations: int | None = Field(
        None, ge=1, le=10**12, description="Stop once this many individuals have been born."
    )

    def stop_reason(self, generation: int, evaluations: int, best_fitness: float) -> str | None:
        if self.target_fitness is not None and best_fitness >= self.target_fitness:
            return "target_fitness"
        if self.max_evaluations is not None and evaluations >= self.max_evaluations:
            return "max_evaluations"
        return "generations" if generation >= self.generations else None

    def progress(self, generation: int, evaluations: int) -> float:
        return max(
            generation / max(self.generations, 1), evaluations / (self.max_evaluations or np.inf)
        )


class EvolutionSpec(SearchSpec):
    size_key: ClassVar[str] = "population"
    record_name: ClassVar[str] = "a generation"
    memory_advice: ClassVar[str] = "Use fewer or smaller individuals, or a sample of the rows."

    population: int = Field(
        100,
        ge=2,
        le=1_000_000,
        description="Individuals in each generation.",
        json_schema_extra=BASIC,
    )
    elites: int = Field(1, ge=0, description="The fittest few pass on unchanged.")
    selection: Annotated[Selection, Choice(SELECTIONS)] = Field(
        default_factory=Tournament, description="How parents are drawn.", json_schema_extra=BASIC
    )
    crossover: Any  # each method offers its own; all have a `rate`
    survival: Annotated[Survival, Choice(SURVIVALS)] = Field(
        default_factory=Children, description="Who passes into the next generation."
    )
    sharing_radius: float = Field(
        0.0,
        ge=0,
        le=1,
        description="Fitness sharing, a cure for crowding: individuals that differ in less than "
        "this share of their genes divide their fitness for selection. 0 turns it off.",
    )
    islands: Islands | None = Field(
        None, description="Split the population into islands, which several workers can share."
    )

    @model_validator(mode="after")
    def _fits_the_population(self) -> Self:
        if self.elites >= self.population:
            raise InputError(f"keep fewer elites than the population, {self.population}.", "elites")
        if self.sharing_radius and self.population > MAX_SHARING_POPULATION:
            reason = f"sharing works for a population of at most {MAX_SHARING_POPULATION:,}."
            raise InputError(reason, "sharing_radius")
        if self.islands:
            self.islands.check(self.population, self.elites)
        return self

    def bind(self, table: Table | None) -> Process[Any]:
        if not self.islands:
            return self.process(table)
        from engine.islands.archipelago import Archipelago  # it is built on this module

        return Archipelago(self, lambda island: island.process(table))

    @property
    def children(self) -> int:
        return self.population - self.elites

    @property
    def pairs(self) -> int:
        return int(self.crossover.rate * self.children / 2 + 1e-9)  # 0.58 * 100 is 57.999...

    @property
    def crossed_share(self) -> float:
        """The share of children that crossover really makes, which formulas use for r."""
        return 2 * self.pairs / self.children

    @property
    def expected_generations(self) -> float:
        return min(self.generations, (self.max_evaluations or np.inf) / self.children)

    @property
    def island_count(self) -> int:
        return self.islands.count if self.islands else 1

    @property
    def expected_births(self) -> float:
        return self.population + self.expected_generations * self.children

    def size_with(self, genome_bytes: float, history_columns: int) -> Size:
        """A generation is held about six times over while the next is bred, and so are probes."""
        memory = (self.population + PROBE_BIRTHS) * (6 * genome_bytes + 1000)
        history = self.expected_generations * (history_columns + 3 * self.island_count)
        return Size(memory, self.population * genome_bytes, history)

    def shared(self, fitness: np.ndarray, signature: np.ndarray, bits: int) -> np.ndarray:
        """Fitness divided by the size of each individual's niche."""
        niches = niche_counts(signature, self.sharing_radius * bits)
        return (fitness - min(fitness.min(), 0)) / niches
