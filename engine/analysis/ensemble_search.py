"""Chooses the few models that are jointly sufficient, by adjusted NI."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.analysis.cells import joint_cells, refine
from engine.analysis.information import (
    Information,
    checked_codes,
    measure_cells,
    pairwise_information,
)

_TIE = 1e-9


@dataclass(frozen=True)
class Chosen:
    members: tuple[int, ...]
    information: Information

    def beats(self, other: "Chosen") -> bool:
        """More adjusted NI, or as much from fewer members."""
        gain = self.information.adjusted_ni - other.information.adjusted_ni
        return gain > _TIE or (gain >= -_TIE and len(self.members) < len(other.members))


class EnsembleSearch:
    """Greedy searches over (models, rows) codes, which must come from rows not fitted to."""

    def __init__(
        self,
        outputs: ArrayLike,
        target: ArrayLike,
        available: float | None = None,
        *,
        complete: bool = False,
    ) -> None:
        self.codes, self.target = checked_codes(outputs, target)
        self.available, self.complete = available, complete

    def best(self, max_members: int = 8) -> Chosen:
        """Add and drop members from the best single model, and again from the best pair.

        The pair matters: two models that are each useless can together be sufficient.
        """
        starts = [self._best_of(self._additions(()))]
        if max_members > 1 and len(self.codes) > 1:
            starts.append(self._best_pair())
        return self._best_of([self._climb(start, max_members) for start in starts])

    def path(self, max_members: int = 8) -> list[Chosen]:
        """A good set of each size from 1 up, for showing size against error."""
        path = [self._best_of(self._additions(()))]
        while len(path) < min(max_members, len(self.codes)):
            candidates = self._additions(path[-1].members)
            path.append(self._best_of(candidates + [self._best_pair()] * (len(path) == 1)))
        return path

    def _climb(self, chosen: Chosen, max_members: int) -> Chosen:
        while True:
            members = chosen.members
            moves = [self.measure(tuple(m for m in members if m != out)) for out in members]
            moves = moves if len(members) > 1 else []
            moves += self._additions(members) if len(members) < max_members else []
            best = self._best_of([chosen, *moves])
            if best is chosen:
                return chosen
            chosen = best

    def _best_pair(self) -> Chosen:
        joint = pairwise_information(self.codes, self.target, self.available).joint_ni
        first, second = np.triu_indices(len(joint), 1)
        top = np.argmax(joint[first, second])
        return self.measure((int(first[top]), int(second[top])))

    def _additions(self, members: tuple[int, ...]) -> list[Chosen]:
        cells = joint_cells(self.codes[list(members)])
        return [
            self._chosen((*members, new), refine(cells, self.codes[new]))
            for new in range(len(self.codes))
            if new not in members
        ]

    def measure(self, members: tuple[int, ...]) -> Chosen:
        return self._chosen(members, joint_cells(self.codes[list(members)]))

    def _chosen(self, members: tuple[int, ...], cells: np.ndarray) -> Chosen:
        measured = measure_cells(cells, self.target, self.available, complete=self.complete)
        return Chosen(members, measured)

    @staticmethod
    def _best_of(candidates: list[Chosen]) -> Chosen:
        best = candidates[0]
        for candidate in candidates:
            if candidate.beats(best):
                best = candidate
        return best
