"""The ensemble that each generation holds."""

from typing import NamedTuple

import numpy as np

from engine.analysis.ensemble_search import Chosen, EnsembleSearch
from engine.evolution.lineage import Generation
from engine.instruments.base import Instrument, Transition
from engine.tabular.gauge import Gauge

CANDIDATES, ROWS = 32, 256
MEASURES = (
    "sufficiency", "necessity", "ni", "adjusted_ni", "residual_entropy", "excess_entropy",
)  # fmt: skip


class Pool(NamedTuple):
    individuals: np.ndarray
    codes: np.ndarray
    chosen: Chosen


class Census(Instrument):
    def __init__(self, gauge: Gauge) -> None:
        self.gauge = gauge
        self.columns = [f"ensemble_{name}" for name in MEASURES]

    def pool(self, generation: Generation) -> Pool:
        gauge = self.gauge
        individuals = np.argsort(-generation.fitness, kind="stable")[:CANDIDATES]
        codes = gauge.codes(generation.genomes[individuals])
        search = EnsembleSearch(codes, gauge.target, gauge.available, complete=gauge.complete)
        return Pool(individuals, codes, search.best())

    def measure(self, generation: Generation, step: Transition | None, out: np.ndarray) -> None:
        information = self.pool(generation).chosen.information
        out[:] = [getattr(information, name) for name in MEASURES]
