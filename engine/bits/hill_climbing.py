"""Random-mutation hill climbing: the baseline that a genetic algorithm has to beat."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.bits.crossover import Uniform
from engine.bits.mutation import OneBit
from engine.bits.packing import flip
from engine.bits.spec import BitSearch
from engine.bits.species import BitStrings
from engine.bits.view import BitView
from engine.evolution.lineage import COPIED, Generation
from engine.evolution.search import Search
from engine.kernels import in_place, kernel
from engine.limits import Size
from engine.problems.bit_problem import BitProblem
from engine.randomness import VARIATION, Stream, below
from engine.records import Record

if TYPE_CHECKING:
    from engine.data.table import Outline, Table


class HillClimbing(BitSearch):
    """Flip one random bit of a single string, and keep the change unless it is worse."""

    title: ClassVar[str] = "Hill climbing"
    size_key: ClassVar[str] = "tries"
    method: Literal["hill_climbing"] = "hill_climbing"
    tries: int = Field(
        100, ge=1, le=10**7, description="Flips tried in what the history calls one generation."
    )

    @classmethod
    def defaults_for(cls, problem: BitProblem) -> dict[str, Any]:
        return {"generations": problem.preset().get("generations", 100)}

    @staticmethod
    def was_cut_short(filled: dict[str, Any], summary: dict[str, Any]) -> bool:
        return summary["evaluations"] < 1 + summary["generation"] * filled["tries"]

    def estimate_seconds(self, table: Outline | None) -> float:
        tries = min(self.generations * self.tries, self.max_evaluations or math.inf)
        each = 1e-7 + 8e-10 * self.problem.steps_per_string
        return 1e-3 + tries * (each + 1.5e-5 / self.tries)

    def estimate_size(self, table: Outline | None) -> Size:
        return Size(9 * self.tries, self.problem.bits / 8, len(Climb.columns) * self.generations)

    def process(self, table: Table | None) -> Climb:
        return Climb(self)

    def view(self, index: int, kept: Record, report: Record) -> BitView:
        return BitView(kept, report, self.problem.bits)


class Climb(Search):
    """Each try depends on the one before, but scoring one string at a time is slow.

    So the coming tries are scored together, under a guess at which of them will be kept. They hold
    up to the first wrong guess, and the rest improve the next guess. The climb is exactly the same.
    """

    spec: HillClimbing
    species: BitStrings
    columns = ["generation", "evaluations", "best_fitness", "mean_fitness"]

    def __init__(self, spec: HillClimbing) -> None:
        species = BitStrings(spec.problem, Uniform(rate=0), OneBit(rate=1))
        super().__init__(spec, species, spec.problem.optimum)

    def start(self) -> tuple[Generation, np.ndarray]:
        return self._with_row(self.first_generation(1))

    def step(self, state: Generation) -> tuple[Generation, np.ndarray]:
        spec, string = self.spec, state.genomes.copy()
        budget = min(spec.tries, (spec.max_evaluations or 10**12) - state.evaluations)
        loci = random_loci(budget, spec.problem.bits, self.stream(VARIATION, state.index + 1))
        tries = self._climb(string, state.fitness[0], loci)
        scores = self.species.score(string)
        after = Generation(
            index=state.index + 1,
            genomes=string,
            scores=scores,
            parents=np.zeros((1, 2), np.int64),
            parent_fitness=np.full((1, 2), state.fitness[0]),
            origins=np.full(1, COPIED, np.uint8),
            mutations=np.array([string.tobytes() != state.genomes.tobytes()], np.uint8),
            crossed_fitness=state.fitness,
            evaluations=state.evaluations + tries,
            best_genome=string[0],
            best_scores=scores[:, 0],
        )
        return self._with_row(after)

    def _climb(self, string: np.ndarray, fitness: float, loci: np.ndarray) -> int:
        """Try these flips on the string, in place. Gives how many it took."""
        target = math.inf if self.spec.target_fitness is None else self.spec.target_fitness
        most = reach = self.spec.problem.lookahead
        guesses, done = np.zeros(len(loci), bool), 0
        while done < len(loci) and fitness < target:
            flips, kept = loci[done : done + reach], guesses[done : done + reach]
            tried = self.species.score(_trials(string, flips, kept))[0]
            settled, fitness = _settle(string, fitness, target, flips, kept, tried)
            done, reach = done + settled, min(max(4 * settled, reach // 2), most)
        return done

    def _with_row(self, state: Generation) -> tuple[Generation, np.ndarray]:
        fitness = state.fitness[0]
        return state, np.array([state.index, state.evaluations, fitness, fitness])


@kernel
def random_loci(count: int, length: int, random: Stream) -> np.ndarray:
    loci = np.empty(count, np.int64)
    for i in range(count):
        loci[i] = below(random, length)
    return loci


@kernel
def _trials(string: np.ndarray, flips: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The string that each flip gives, if exactly the `kept` ones before it stay."""
    trials = np.empty((len(flips), string.shape[1]), np.uint64)
    for i in range(len(flips)):
        for word in range(string.shape[1]):
            trials[i, word] = trials[i - 1, word] if i else string[0, word]
        if i and not kept[i - 1]:
            flip(trials, i, flips[i - 1])
        flip(trials, i, flips[i])
    return trials


@in_place
def _settle(
    string: np.ndarray,
    fitness: float,
    target: float,
    flips: np.ndarray,
    kept: np.ndarray,
    tried: np.ndarray,
) -> tuple[int, float]:
    """Make the flips whose outcome is now certain, and mend the guesses in `kept`.

    Gives how many tries are settled, and the fitness after them.
    """
    settled, certain, to_beat = 0, True, fitness
    for i in range(len(flips)):
        stays = tried[i] >= to_beat
        if certain:
            settled += 1
            if stays:
                flip(string, 0, flips[i])
                fitness = tried[i]
            certain = stays == kept[i] and fitness < target
        to_beat = tried[i] if kept[i] else to_beat
        kept[i] = stays
    return settled, fitness
