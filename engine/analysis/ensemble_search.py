"""Chooses the few models that are jointly sufficient, by adjusted NI."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.analysis.cells import entropy, expected_cell, refine, rows_by_cell, sizes
from engine.analysis.information import Information, checked_codes, pairwise_information
from engine.kernels import kernel

_TIE = 1e-9
_SHARED, _OWN, _CHANCE, _CELLS, _ADJUSTED = range(5)  # what is measured of a set

Set = tuple[int, ...]
Known = tuple[np.ndarray, np.ndarray, np.ndarray, float, float]  # what is fixed by the target


@dataclass(frozen=True)
class Chosen:
    members: Set
    information: Information

    def beats(self, other: "Chosen") -> bool:
        """More adjusted NI, or as much from fewer members."""
        gain = self.information.adjusted_ni - other.information.adjusted_ni
        return gain > _TIE or (gain >= -_TIE and len(self.members) < len(other.members))

    @property
    def sufficiency(self) -> float:
        """Beyond chance, so that a set cannot become sufficient by cutting the rows finely."""
        found = self.information
        room = found.available - found.chance
        return min((found.mutual_information - found.chance) / room, 1.0) if room > _TIE else 0.0


class EnsembleSearch:
    """Greedy searches over (models, rows) codes."""

    def __init__(
        self,
        outputs: ArrayLike,
        target: ArrayLike,
        available: float | None = None,
        *,
        complete: bool = False,
    ) -> None:
        self.codes, self.target = checked_codes(outputs, target)
        self.wanted = entropy(sizes(self.target))
        self.available = self.wanted if available is None else available
        share = np.arange(len(self.target) + 1) / len(self.target)
        bits = -share * np.log2(share, out=np.zeros(len(share)), where=share > 0)
        chance = np.full(len(share), 0.0 if complete else np.nan)  # by cell size, on demand
        self._known = self.target, bits, chance, self.wanted, float(self.available)

    def among(self, codes: np.ndarray) -> Self:
        """The same search among other models, given as small codes from 0 up."""
        search = copy.copy(self)
        search.codes = codes.astype(np.int32)
        return search

    def best(self, max_members: int = 8, pair: Set | None = None) -> Chosen:
        """Add and drop members from the best single model, and again from the best pair.

        The pair matters: two models that are each useless can together be sufficient.
        """
        single = self._climb((), max_members)
        if max_members == 1 or len(self.codes) == 1:
            return single
        pair = pair or self._best_pair()
        if set(pair) == set(single.members):
            return single
        other = self._climb(pair, max_members)
        return other if other.beats(single) else single

    def path(self, max_members: int = 8) -> list[Chosen]:
        """A good set of each size from 1 up, for showing size against error."""
        path = [self._best_addition(())]
        while len(path) < min(max_members, len(self.codes)):
            grown = self._best_addition(path[-1].members)
            pair = self.measure(self._best_pair()) if len(path) == 1 else grown
            path.append(pair if pair.beats(grown) else grown)
        return path

    def smallest_sufficient(self, epsilon: float, max_members: int = 8) -> Chosen:
        """The fewest members found that are 1 - epsilon sufficient; failing that, the most so.

        Sets grow by information alone, from the best single model and from the best pair.
        """
        starts = [self._best_addition((), by_information=True)]
        if max_members > 1 and len(self.codes) > 1:
            starts.append(self.measure(self._best_pair(by_information=True)))
        found = []
        for chosen in starts:
            found.append(chosen)
            while chosen.sufficiency < 1 - epsilon - _TIE:
                if len(chosen.members) >= min(max_members, len(self.codes)):
                    break
                chosen = self._best_addition(chosen.members, by_information=True)
                found.append(chosen)
            found += [self.measure(fewer) for fewer in _without_each(chosen.members)]
        return max(
            found,
            key=lambda chosen: (
                round(min(chosen.sufficiency, 1 - epsilon), 9),
                -len(chosen.members),
                chosen.information.adjusted_ni,
            ),
        )

    def measure(self, members: Set) -> Chosen:
        return self._chosen(members, self._additions(members[:-1], members[-1], members[-1] + 1)[0])

    def _climb(self, start: Set, max_members: int) -> Chosen:
        members, measures = _climb(self.codes, np.array(start, np.int64), max_members, self._known)
        return self._chosen(tuple(members.tolist()), measures)

    def _best_pair(self, *, by_information: bool = False) -> Set:
        pairs = pairwise_information(self.codes, self.target, self.available)
        joint = pairs.joint_ni
        if by_information:  # NI = I / (available + H - I), solved for I
            own = pairs.mutual_information.diagonal()
            together = np.add.outer(own, own) - pairs.mutual_information
            joint = joint * (self.available + together) / (1 + joint)
        first, second = np.triu_indices(len(joint), 1)
        top = np.argmax(joint[first, second])
        return int(first[top]), int(second[top])

    def _best_addition(self, members: Set, *, by_information: bool = False) -> Chosen:
        found = self._additions(members, 0, len(self.codes))
        merit = found[:, _SHARED] - found[:, _CHANCE] if by_information else found[:, _ADJUSTED]
        for member in members:
            merit[member] = -np.inf
        new = int(np.argmax(merit >= merit.max() - _TIE))
        return self._chosen((*members, new), found[new])

    def _additions(self, members: Set, start: int, stop: int) -> np.ndarray:
        return _measure_additions(self.codes, np.array(members, np.int64), start, stop, self._known)

    def _chosen(self, members: Set, measures: np.ndarray) -> Chosen:
        shared, own, chance, cells, _ = measures.tolist()
        rows = len(self.target)
        return Chosen(
            members, Information(shared, own, self.wanted, self.available, chance, int(cells), rows)
        )


def _without_each(members: Set) -> list[Set]:
    places = range(len(members)) if len(members) > 1 else ()
    return [members[:place] + members[place + 1 :] for place in places]


@kernel
def _climb(
    codes: np.ndarray, members: np.ndarray, max_members: int, known: Known
) -> tuple[np.ndarray, np.ndarray]:
    """Take the best drop or addition while there is one. A drop wins a tie."""
    found = np.full(5, -np.inf)
    if len(members):
        found = _measure_set(codes, members, known)
    while True:
        best = members
        for out in range(len(members) if len(members) > 1 else 0):
            fewer = members[members != members[out]]
            measures = _measure_set(codes, fewer, known)
            if measures[_ADJUSTED] - found[_ADJUSTED] > (
                -_TIE if len(best) == len(members) else _TIE
            ):
                best, found = fewer, measures
        if len(members) < max_members:
            additions = _measure_additions(codes, members, int(np.int64(0)), len(codes), known)
            for member in members:
                additions[member, _ADJUSTED] = -np.inf
            new = -1
            for model in range(len(codes)):
                if additions[model, _ADJUSTED] > found[_ADJUSTED] + _TIE:
                    new, found = model, additions[model]
            if new >= 0:
                best = np.full(len(members) + 1, new)
                for place in range(len(members)):
                    best[place] = members[place]
        if len(best) == len(members):
            return members, found
        members = best


@kernel
def _measure_set(codes: np.ndarray, members: np.ndarray, known: Known) -> np.ndarray:
    return _measure_additions(codes, members[:-1], members[-1], members[-1] + 1, known)[0]


@kernel
def _measure_additions(
    codes: np.ndarray, members: np.ndarray, start: int, stop: int, known: Known
) -> np.ndarray:
    """The measures of the members together with each model from `start` to `stop`."""
    target, bits, chance_by_size, wanted, available = known
    cells, class_sizes = np.zeros(len(target), np.int32), sizes(target)
    for member in members:
        cells = refine(cells, codes[member])
    parts = refine(cells, target)  # numbered cell by cell, so the rows of a cell stay together
    order, part_sizes = rows_by_cell(parts), sizes(parts)
    levels = 1
    for model in range(start, stop):
        for row in range(len(target)):
            levels = max(levels, codes[model, row] + 1)
    in_part, in_cell = np.zeros(levels, np.uint32), np.zeros(levels, np.uint32)
    measures = np.zeros((stop - start, 5))
    for model in range(start, stop):
        own = with_target = chance = 0.0
        place = cell_start = occupied = 0
        for size in part_sizes:
            for at in range(place, place + size):
                in_part[np.uint64(codes[model, np.uint64(order[np.uint64(at)])])] += 1
            for at in range(min(size, levels)):
                level = at if levels <= size else codes[model, order[place + at]]
                with_target += bits[in_part[level]]
                in_cell[level] += in_part[level]
                in_part[level] = 0
            place += size
            if place < len(order) and cells[order[place]] == cells[order[cell_start]]:
                continue
            for at in range(min(place - cell_start, levels)):
                level = at if levels <= place - cell_start else codes[model, order[cell_start + at]]
                count, in_cell[level] = np.int64(in_cell[level]), 0
                if count and np.isnan(chance_by_size[count]):
                    chance_by_size[count] = 0.0
                    for class_size in class_sizes:
                        chance_by_size[count] += expected_cell(
                            int(count), class_size + 0, len(order)
                        )
                if count:
                    own, chance = own + bits[count], chance + chance_by_size[count]
                    occupied += 1
            cell_start = place
        shared = own + wanted - with_target
        shared = min(shared, own, wanted) if shared > 1e-12 else 0.0
        room = max(available, shared) + own - shared - chance
        found = measures[model - start]
        found[_SHARED], found[_OWN], found[_CHANCE], found[_CELLS] = shared, own, chance, occupied
        found[_ADJUSTED] = min((shared - chance) / room, 1.0) if room > 1e-9 else 0.0
    return measures
