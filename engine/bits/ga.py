"""The genetic algorithm on bit strings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.analysis.schema import MAX_ORDER
from engine.bits.crossover import CROSSOVERS, BitCrossover, TwoPoint
from engine.bits.infinite_path import InfinitePath
from engine.bits.mutation import MUTATIONS, BitMutation, PerBit
from engine.bits.schemata import Schemata
from engine.bits.spec import BitSearch
from engine.bits.species import BitStrings
from engine.bits.view import GeneticView
from engine.errors import InputError
from engine.evolution.lineage import Generation
from engine.evolution.loop import Evolution
from engine.evolution.spec import EvolutionSpec
from engine.instruments.base import OPENING_GENERATIONS
from engine.instruments.probes import CHILDREN
from engine.limits import Size
from engine.problems.bit_problem import BitProblem
from engine.records import Record
from engine.settings import Choice

if TYPE_CHECKING:
    from engine.data.table import Outline, Table

MAX_SCHEMATA = 32
MAX_POPULATION_BITS = 10**9
MAX_SHARING_COMPARISONS = 2 * 10**11  # population² × bits


class GeneticAlgorithm(EvolutionSpec, BitSearch):
    """Evolve bit strings by selection, crossover and mutation."""

    title: ClassVar[str] = "Genetic algorithm"
    method: Literal["ga"] = "ga"
    crossover: Annotated[BitCrossover, Choice(CROSSOVERS)] = Field(
        default_factory=TwoPoint, description="How two parents recombine."
    )
    mutation: Annotated[BitMutation, Choice(MUTATIONS)] = Field(
        default_factory=PerBit, description="How children change at random."
    )
    schemata: list[str] = Field(
        default_factory=list,
        title="Schemas",
        max_length=MAX_SCHEMATA,
        description="Schemas to follow: a 0, 1 or * for each bit. By default, the problem's own.",
    )
    probes: bool = Field(
        True,
        title="Probe matings",
        description="Predict each step from 800 trial children. Turn it off if fitness is costly.",
    )

    @classmethod
    def defaults_for(cls, problem: BitProblem) -> dict[str, Any]:
        return {
            "crossover": {"name": "two_point"},
            "selection": {"name": "tournament"},
            "mutation": {"name": "per_bit", "rate": min(0.5 / problem.bits, 0.05)},
            "schemata": problem.schemata(),
        } | problem.preset()

    @field_validator("schemata")
    @classmethod
    def _without_repeats(cls, texts: list[str]) -> list[str]:
        return list(dict.fromkeys("".join(text.split()) for text in texts))

    @model_validator(mode="after")
    def _schemata_fit(self) -> Self:
        for text in self.schemata:
            if reason := _schema_fault(text, self.problem.bits):
                raise InputError(f"{text[:70]!r} {reason}", "schemata")
        return self

    def check(self, table: Outline | None) -> None:
        bits = self.population * self.problem.bits
        if bits > MAX_POPULATION_BITS:
            reason = f"population × length is {bits:,} bits; the limit is {MAX_POPULATION_BITS:,}."
            raise InputError(reason, "population")
        if self.sharing_radius and self.population * bits > MAX_SHARING_COMPARISONS:
            reason = "sharing compares every pair of strings: use fewer or shorter ones."
            raise InputError(reason, "sharing_radius")

    def estimate_size(self, table: Outline | None) -> Size:
        columns = 27 + len(Schemata.measures) * len(self.schemata)
        return self.size_with(self.problem.bits / 8, columns)

    def estimate_seconds(self, table: Outline | None) -> float:
        bits, rate, generations = self.problem.bits, self.mutation.rate, self.expected_generations
        birth = 40 + bits / 20 + self.problem.steps_per_string  # nanoseconds
        birth += 15 * rate * bits * isinstance(self.mutation, PerBit)
        member = 20.0 + 25 * len(self.schemata)
        member += self.population * (1 + bits / 200) * bool(self.sharing_radius) / 2
        probed = self.probes * CHILDREN * min(generations, OPENING_GENERATIONS) * self.island_count
        nanoseconds = self.expected_births * (birth + member) + probed * birth
        return 1e-3 + generations * 4e-5 * self.island_count + nanoseconds / 1e9

    def process(self, table: Table | None) -> GeneticProcess:
        return GeneticProcess(self)

    def view(self, index: int, kept: Record, report: Record) -> GeneticView:
        return GeneticView(kept, report, self)

    def baseline(self, evaluations: int) -> dict[str, Any]:
        """The spec of a hill climber on the same problem with this budget."""
        shared = self.model_dump(mode="json", include={"problem", "seed", "target_fitness"})
        tries = max(self.children, -(-evaluations // 100_000))
        budget = {"max_evaluations": evaluations, "generations": -(-evaluations // tries)}
        return {"method": "hill_climbing", "tries": tries} | shared | budget


def _schema_fault(text: str, length: int) -> str | None:
    if strangers := set(text) - set("01*"):
        return f"holds {min(strangers)!r}; use only 0, 1 and *."
    if len(text) != length:
        return f"has {len(text)} symbols, but this problem's strings have {length} bits."
    if len(text) - text.count("*") > MAX_ORDER:
        return f"defines more than {MAX_ORDER} bits."
    return None


class GeneticProcess(Evolution):
    def __init__(self, spec: GeneticAlgorithm) -> None:
        species = BitStrings(spec.problem, spec.crossover, spec.mutation)
        followed = [Schemata(spec, species, spec.schemata)] if spec.schemata else []
        super().__init__(spec, species, followed, spec.problem.optimum, probes=spec.probes)
        # Like probe matings, it scores strings that the run never breeds.
        is_affordable = spec.probes and InfinitePath.applies(spec, species.length)
        self.path = InfinitePath(spec, species) if is_affordable else None

    def report(self, state: Generation) -> Record:
        path = {"infinite_mean_fitness": self.path.mean_fitness(state.index)} if self.path else {}
        return super().report(state) | path
