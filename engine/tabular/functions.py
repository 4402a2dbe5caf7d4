"""Chooses the functions of programs by the information that they bring."""

import math
from collections.abc import Callable

import numpy as np

from engine.analysis.binning import rank_bins
from engine.analysis.information import information
from engine.evolution.lineage import Generation
from engine.evolution.survival import fittest
from engine.records import Record
from engine.tabular.predictors import Predictors

PILOT = {"population": 300, "generations": 15}
_ROWS, _FINALISTS = 1000, 16
_AFFORDABLE_LOSS = 0.03  # of the best NI that any pilot has reached


def eliminate(
    offered: list[str], pilot: Callable[[list[str]], float | None]
) -> tuple[list[str], list[Record]]:
    """Drop each function in turn, from the last, unless a pilot run then learns less.

    `pilot` gives the NI that some functions reach, or None if programs cannot be made of them.
    """
    kept, best, trials = offered, pilot(offered) or 0.0, []
    for name in list(dict.fromkeys(offered))[::-1]:
        others = [other for other in kept if other != name]
        reached = pilot(others) if others else None
        needed = reached is None or reached < best - _AFFORDABLE_LOSS * abs(best)
        trials.append({"function": name, "ni_with": best, "ni_without": reached, "kept": needed})
        if reached is not None and not needed:
            kept, best = others, max(best, reached)
    return kept, trials


def ni_reached(species: Predictors, generation: Generation) -> float:
    """The most adjusted NI among the fittest. One model alone can afford finer bins than a pair."""
    sample = species.sample
    rows = np.linspace(0, len(sample) - 1, min(len(sample), _ROWS)).astype(int)
    bins = max(2, math.isqrt(len(rows) // 5))
    finalists = generation.genomes[fittest(generation.fitness, _FINALISTS)]
    outputs = species.outputs(finalists, species.prepare(sample.values[rows]))
    codes = rank_bins(outputs, bins) if outputs.dtype.kind == "f" else outputs
    target = sample.target[rows] if sample.classes else rank_bins(sample.target[rows], bins)
    return max(information(own, target).adjusted_ni for own in codes)
