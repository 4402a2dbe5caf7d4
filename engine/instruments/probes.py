"""Probe matings: uniformly drawn pairs whose children are measured and thrown away.

The run's own matings cannot estimate what a pair transmits, because selection biases them.
"""

from typing import NamedTuple

import numpy as np

from engine.analysis.price import PREDICTIONS, predicted_terms
from engine.evolution.lineage import Brood, Generation, breed
from engine.evolution.spec import EvolutionSpec
from engine.evolution.species import Species
from engine.instruments.base import Cadence, Instrument, Transition
from engine.kernels import kernel
from engine.randomness import ANALYSIS, Stream, below, stream, uniform

PAIRS = 200
CHILDREN = 4 * PAIRS  # each pair mates twice, and a mating gives two children


class Probe(NamedTuple):
    mates: np.ndarray  # (PAIRS, 2)
    first_child: np.ndarray  # (2, PAIRS): where in the brood each mating's two children are
    brood: Brood

    def predict(self, step: Transition, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """The PREDICTIONS for a trait, given its value in each parent and each probe child."""
        odds, phi = step.odds, _sibling_means(children, self.first_child)
        return predicted_terms(parents, odds.chances, self.mates, odds.pair_rates(self.mates), phi)


class ProbeMatings(Instrument):
    """What was predicted for the children's mean fitness, beside what they showed."""

    def __init__(self, spec: EvolutionSpec, species: Species) -> None:
        self.seed, self.crossed_share, self.species = spec.seed, spec.crossed_share, species
        self.cadence = Cadence(CHILDREN / spec.children)
        self.columns = [*(f"predicted_{name}" for name in PREDICTIONS), "observed_change"]

    def measure(self, generation: Generation, step: Transition | None, out: np.ndarray) -> None:
        if step is None:
            return
        parents, brood = step.before.fitness, step.brood
        out[-1] = _change_in_mean(parents, brood.scores[0, brood.kept :])
        if self.cadence.due(generation.index):
            probe = self.probe(step.before)
            out[:-1] = probe.predict(step, parents, probe.brood.scores[0])

    def probe(self, before: Generation) -> Probe:
        index = before.index + 1
        random = stream(self.seed, ANALYSIS, index)
        mates, first_child, parents, crossed = _plan(
            len(before.fitness), self.crossed_share, random
        )
        brood = breed(
            self.species, before.genomes, before.scores, parents, 0, crossed, index, random
        )
        return Probe(mates, first_child, brood)


@kernel
def _plan(
    size: int, crossed_share: float, random: Stream
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Crossed matings fill the brood from the front, and those that only copy from the back."""
    mates, first_child = np.empty((PAIRS, 2), np.int64), np.empty((2, PAIRS), np.int64)
    parents, front, back = np.empty((CHILDREN, 2), np.int64), 0, CHILDREN
    for pair in range(PAIRS):
        mates[pair, 0], mates[pair, 1] = below(random, size), below(random, size)
        for mating in range(2):
            crossed = int(uniform(random) < crossed_share)
            front, back = front + 2 * crossed, back - 2 * (1 - crossed)
            child = first_child[mating, pair] = front - 2 if crossed else back
            for sibling in range(2):
                parents[child + sibling, 0] = mates[pair, sibling]
                parents[child + sibling, 1] = mates[pair, sibling ^ crossed]
    return mates, first_child, parents, front // 2


@kernel
def _sibling_means(children: np.ndarray, first_child: np.ndarray) -> np.ndarray:
    means = np.empty((2, PAIRS))
    for mating in range(2):
        for pair in range(PAIRS):
            child = first_child[mating, pair]
            means[mating, pair] = (children[child] + children[child + 1]) / 2
    return means


@kernel
def _change_in_mean(parents: np.ndarray, children: np.ndarray) -> float:
    return children.sum() / len(children) - parents.sum() / len(parents)
