"""Turns individuals into discrete codes on fixed training rows, to measure what they know."""

import numpy as np

from engine.analysis.binning import bins_for_pairs, rank_bins
from engine.analysis.information import available_information
from engine.evolution.species import Genomes
from engine.randomness import SPLITTING, generator, stream
from engine.tabular.predictors import Predictors

_ROWS_STEP = 1_000_003  # a step of the splitting stream that no split uses


class Gauge:
    def __init__(self, species: Predictors, max_rows: int, seed: int) -> None:
        sample = species.sample
        self.species, self.rows = species, np.arange(len(sample))
        if len(sample) > max_rows:
            random = generator(stream(seed, SPLITTING, _ROWS_STEP))
            self.rows = np.sort(random.choice(len(sample), max_rows, replace=False))
        values, target = sample.values[self.rows], sample.target[self.rows]
        self.bins = bins_for_pairs(len(self.rows))
        self.target = target.astype(np.int32) if sample.classes else rank_bins(target, self.bins)
        self.available = available_information(values, self.target)
        self.complete = species.complete and len(self.rows) == len(sample)
        self.prepared = species.prepare(values)

    def codes(self, genomes: Genomes) -> np.ndarray:
        """int32 (individuals, rows)."""
        outputs = self.species.outputs(genomes, self.prepared)
        if outputs.dtype.kind == "f":
            return rank_bins(outputs, self.bins)
        return np.ascontiguousarray(outputs, np.int32)
