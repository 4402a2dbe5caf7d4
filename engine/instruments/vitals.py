"""The state of the population: fitness, other traits, diversity and crowding."""

import math

import numpy as np

from engine.analysis.diversity import largest_clone_share, mean_distance
from engine.evolution.lineage import Generation
from engine.evolution.species import Species
from engine.instruments.base import Instrument, Transition
from engine.kernels import kernel


class Vitals(Instrument):
    """`best_X` is trait X of this generation's fittest; a mean leaves out undefined values."""

    def __init__(self, species: Species) -> None:
        self.species = species
        self.columns = [
            "generation",
            "evaluations",
            *(f"{which}_{trait}" for trait in species.traits for which in ("best", "mean")),
            "fitness_sd",
            "diversity",
            "largest_clone_share",
            "mean_size",
        ]

    def measure(self, generation: Generation, step: Transition | None) -> np.ndarray:
        species, genomes = self.species, generation.genomes
        signature = species.signature(genomes)
        row = np.empty(len(self.columns))
        row[0], row[1] = generation.index, generation.evaluations
        row[-4] = _describe_traits(generation.scores, row[2:])
        row[-3] = mean_distance(signature) / species.signature_bits
        row[-2] = largest_clone_share(signature)
        row[-1] = species.mean_size(genomes)
        return row


@kernel
def _describe_traits(scores: np.ndarray, best_and_mean: np.ndarray) -> float:
    """Fill in two values a trait, and give the standard deviation of fitness."""
    traits, size = scores.shape
    best = 0
    for i in range(size):
        best = i if scores[0, i] > scores[0, best] else best
    for trait in range(traits):
        total, defined = 0.0, 0
        for value in scores[trait]:
            if not math.isnan(value):
                total, defined = total + value, defined + 1
        best_and_mean[2 * trait], best_and_mean[2 * trait + 1] = (
            scores[trait, best],
            total / defined,
        )
    mean, squares = best_and_mean[1], 0.0
    for value in scores[0]:
        squares += (value - mean) ** 2
    return math.sqrt(squares / size)
