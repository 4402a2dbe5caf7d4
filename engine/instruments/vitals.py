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

    def measure(self, generation: Generation, step: Transition | None, out: np.ndarray) -> None:
        species, genomes = self.species, generation.genomes
        out[0], out[1] = generation.index, generation.evaluations
        _describe(generation.scores, species.signature(genomes), species.signature_bits, out)
        out[-1] = species.mean_size(genomes)


@kernel
def _describe(scores: np.ndarray, signature: np.ndarray, bits: int, out: np.ndarray) -> None:
    traits, size = scores.shape
    best, highest = 0, scores[0, 0]
    for i in range(size):
        if scores[0, i] > highest:
            best, highest = i, scores[0, i]
    for trait in range(traits):
        total, defined = 0.0, 0
        for i in range(size):
            if not math.isnan(scores[trait, i]):
                total, defined = total + scores[trait, i], defined + 1
        out[2 + 2 * trait], out[3 + 2 * trait] = scores[trait, best], total / defined
    mean, squares = out[3], 0.0
    for i in range(size):
        squares += (scores[0, i] - mean) ** 2
    out[-4] = math.sqrt(squares / size)
    out[-3] = mean_distance(signature) / bits
    out[-2] = largest_clone_share(signature)
