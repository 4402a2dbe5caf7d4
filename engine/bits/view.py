"""A generation of bit strings: its gene pool, its linkage and its rising schemas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.analysis.cells import as_codes
from engine.analysis.information import PairwiseInformation, pairwise_codes
from engine.analysis.schema import Schema
from engine.analysis.short_schemata import WINDOW, tally
from engine.bits.packing import bit_texts, unpack_bits
from engine.evolution.selection import IndividualSelection
from engine.evolution.view import GenerationView
from engine.records import Record

if TYPE_CHECKING:
    from engine.bits.ga import GeneticAlgorithm

MAX_MATRIX_LOCI = 128
MAX_SEARCHED_LOCI, MAX_SEARCHED_BITS = 2048, 4_000_000


@dataclass(frozen=True)
class GrowingSchema:
    schema: str
    start: int  # its first defined locus
    pattern: str  # from there to its last
    count: int
    mean_fitness: float
    selection_factor: float
    crossover_factor: float
    mutation_factor: float

    @property
    def growth(self) -> float:
        """The schema theorem's floor under next generation's share, relative to this one's."""
        return self.selection_factor * self.crossover_factor * self.mutation_factor


class BitView(GenerationView):
    def __init__(self, kept: Record, report: Record, length: int) -> None:
        super().__init__(kept, report)
        self.length = length

    def texts(self, individuals: Sequence[int]) -> list[str]:
        return bit_texts(self.kept["genomes"][list(individuals)], self.length)

    def bits(self, individuals: Sequence[int] | None = None, loci: int | None = None) -> np.ndarray:
        """(individuals, loci) zeros and ones: by default, the whole gene pool."""
        strings = self.kept["genomes"]
        chosen = strings if individuals is None else strings[list(individuals)]
        return unpack_bits(chosen, min(self.length, loci or self.length))

    def locus(self, locus: int, individuals: np.ndarray) -> np.ndarray:
        """One column of `bits`."""
        return self.kept["genomes"].view(np.uint8)[individuals, locus // 8] >> locus % 8 & 1


class GeneticView(BitView):
    def __init__(self, kept: Record, report: Record, spec: GeneticAlgorithm) -> None:
        super().__init__(kept, report, spec.problem.bits)
        self.spec = spec

    @cached_property
    def loci(self) -> PairwiseInformation:
        """The matrices between the first loci. Joint NI is about being above median fitness."""
        fitter = self.fitness > np.median(self.fitness)
        return pairwise_codes(self.bits(loci=MAX_MATRIX_LOCI).T, as_codes(fitter)[0])

    def growing_schemata(self, limit: int = 8) -> list[GrowingSchema]:
        """The short schemas that the theorem expects to gain most instances, none overlapping."""
        spec, size = self.spec, len(self.fitness)
        loci = min(self.length, MAX_SEARCHED_LOCI, max(MAX_SEARCHED_BITS // size, 1))
        patterns, (count, drawn, fitness) = tally(
            self.kept["genomes"], loci, self._chances(), self.fitness
        )
        shapes = [pattern.replace("0", "1") for pattern in patterns]
        factors = {shape: self._survival_factors(shape) for shape in set(shapes)}
        survival = np.array([factors[shape] for shape in shapes]).prod(axis=1)
        gain = (size * drawn * survival - count).round(9)
        spans = np.array([len(pattern) for pattern in patterns])

        found: list[GrowingSchema] = []
        while len(found) < limit:
            start, which = at = divmod(int(gain.argmax()), len(patterns))
            if gain[at] <= 1e-9:
                break
            pattern = patterns[which]
            text = ("*" * start + pattern).ljust(spec.problem.bits, "*")
            selection, mean = size * drawn[at] / count[at], fitness[at] / count[at]
            found.append(
                GrowingSchema(
                    text, start, pattern, int(count[at]), mean, selection, *factors[shapes[which]]
                )
            )
            for other in range(max(start - WINDOW, 0), start + len(pattern)):
                gain[other, other + spans > start] = 0
        return found

    def _chances(self) -> np.ndarray:
        spec, merit = self.spec, self.fitness
        if spec.sharing_radius:
            merit = spec.shared(merit, self.kept["genomes"], self.length)
        assert isinstance(spec.selection, IndividualSelection)
        return spec.selection.chances(merit)

    def _survival_factors(self, shape: str) -> tuple[float, float]:
        spec, loci = self.spec, Schema.parse(shape).loci.tolist()
        crossover = 1 - spec.crossed_share * spec.crossover.disruption(loci, self.length)
        return crossover, spec.mutation.repair_chances(len(loci), self.length)[0]
