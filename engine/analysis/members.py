"""A set of models' discrete outputs, with every measure that pages draw from them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from engine.analysis.cells import refine
from engine.analysis.information import (
    Information,
    PairwiseInformation,
    checked_codes,
    information,
    measure_cells,
    pairwise_information,
)


@dataclass(frozen=True, eq=False)
class Members:
    outputs: np.ndarray  # (members, rows) codes
    target: np.ndarray
    names: list[str]
    available: float | None = None  # I(Y;X)
    rows_note: str = ""  # a sentence: which rows these are

    @cached_property
    def _pairs(self) -> PairwiseInformation:
        return pairwise_information(self.outputs, self.target, self.available)

    @property
    def mutual_information(self) -> np.ndarray:
        return self._pairs.mutual_information

    @property
    def joint_ni(self) -> np.ndarray:
        return self._pairs.joint_ni

    @cached_property
    def information(self) -> Information:
        """Of the tuple of all outputs, which saturates in a large ensemble."""
        return information(self.outputs, self.target, self.available)

    @cached_property
    def growth(self) -> list[Information]:
        """Of the tuples of the first 1, 2, 3... members."""
        codes, target = checked_codes(self.outputs, self.target)
        return [measure_cells(cells, target, self.available) for cells in accumulate(codes, refine)]

    @cached_property
    def order(self) -> np.ndarray:
        """Members that repeat each other side by side: average linkage on 1 - I / H(Zi, Zj)."""
        from scipy.cluster.hierarchy import leaves_list, linkage

        shared = self.mutual_information
        if len(shared) < 3:
            return np.arange(len(shared))
        own, pairs, end = shared.diagonal(), np.empty(math.comb(len(shared), 2)), 0
        for member, row in enumerate(shared):  # by rows: a whole matrix can take 200 MB
            later = row[member + 1 :]
            joint = own[member] + own[member + 1 :] - later
            start, end = end, end + len(later)
            pairs[start:end] = (joint - later) / np.maximum(joint, 1e-12)
        pairs.clip(0, 1, out=pairs)
        return leaves_list(linkage(pairs, "average", optimal_ordering=len(shared) <= 200))

    def thinned(self, most: int) -> "Members":
        """At most this many members, evenly spread, with the first and the last."""
        if len(self.outputs) <= most:
            return self
        kept = np.linspace(0, len(self.outputs) - 1, most).round().astype(int)
        return replace(self, outputs=self.outputs[kept], names=[self.names[at] for at in kept])
