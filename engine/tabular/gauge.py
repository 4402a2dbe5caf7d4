"""Turns individuals into discrete codes on fixed training rows, to measure what they know."""

from functools import cached_property
from typing import Any

import numpy as np

from engine.analysis.binning import bins_for_pairs, rank_bins
from engine.analysis.chosen_pairs import bit_planes, measure_pairs, sorted_target
from engine.analysis.ensemble_search import EnsembleSearch
from engine.analysis.information import available_information
from engine.evolution.species import Genomes
from engine.kernels import kernel
from engine.randomness import SPLITTING, generator, stream
from engine.records import Record
from engine.tabular.predictors import Predictors

ROWS = 512  # eight words of bits, and four bins
MAX_LABELS = 32  # beyond the commonest classes, the rest count as one
_MAX_REMEMBERED = 2**16
_ROWS_STEP = 1_000_003  # a step of the splitting stream that no split uses


class Gauge:
    """It remembers recent genomes' codes, which depend on nothing but the genome."""

    def __init__(self, species: Predictors, seed: int, population: int) -> None:
        sample = species.sample
        rows = np.arange(len(sample))
        if len(rows) > ROWS:
            random = generator(stream(seed, SPLITTING, _ROWS_STEP))
            rows = np.sort(random.choice(rows, ROWS, replace=False))
        self.species, self.bins = species, bins_for_pairs(len(rows))
        self.labels = _label_codes(sample.target, sample.classes)
        target = self.discrete(sample.target[None, rows])[0].astype(np.int32)
        order = np.argsort(target, kind="stable")
        self.rows, self.target = rows[order], target[order]
        self.available = available_information(sample.values[self.rows], self.target)
        self.complete = species.complete and len(rows) == len(sample)
        self.prepared = species.prepare(sample.values[self.rows])
        self._sorted = sorted_target(self.target, self.available)
        slots = min(16 * population + 1024, _MAX_REMEMBERED)
        self._keys, self._codes = np.zeros(slots, np.uint64), np.empty((slots, len(rows)), np.uint8)

    def discrete(self, outputs: np.ndarray) -> np.ndarray:
        """A model that is undefined on some row counts as a constant."""
        if outputs.dtype.kind != "f":
            return self.labels.take(outputs, mode="clip")
        codes = rank_bins(outputs, self.bins).astype(np.uint8)
        codes[codes.max(axis=1) == self.bins] = 0
        return codes

    def codes(self, genomes: Genomes) -> np.ndarray:
        """uint8 (individuals, rows)."""
        keys = fingerprints(genomes)
        slots = (keys % np.uint64(len(self._keys))).view(np.int64)
        codes, new = self._codes.take(slots, 0), np.flatnonzero(self._keys.take(slots) != keys)
        if len(new):
            codes[new] = self.discrete(self.species.outputs(genomes.take(new, 0), self.prepared))
            _remember(keys, codes, new, slots, self._keys, self._codes)
        return codes

    def planes(self, codes: np.ndarray) -> np.ndarray:
        return bit_planes(codes, int(codes.max(initial=0)) + 1)

    def of_pairs(self, planes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """(3, pairs): joint NI, I(Y;Z) and H(Z)."""
        return measure_pairs(planes, self._sorted, pairs)

    def of_each(self, genomes: Genomes) -> np.ndarray:
        """(3, individuals): own NI, I(Y;Z) and H(Z)."""
        alone = np.arange(len(genomes)).repeat(2).reshape(-1, 2)
        return self.of_pairs(self.planes(self.codes(genomes)), alone)

    def record(self, classes: list[Any] | None) -> Record:
        """A sentence on the rows, and a name for each code of the target."""
        used, total = len(self.rows), len(self.species.sample)
        rows = f"all {total:,}" if used == total else f"{used:,} of the {total:,}"
        names = [f"bin {code + 1}" for code in range(self.bins)]
        if classes is not None:
            names = ["(other classes)"] * min(len(classes), MAX_LABELS)
            for label, code in zip(classes, self.labels.tolist(), strict=False):
                if len(classes) <= MAX_LABELS or code < MAX_LABELS - 1:
                    names[code] = str(label)
        binned = f" Numbers are cut by rank into {self.bins} bins." if classes is None else ""
        return {"note": f"Measured on {rows} training rows.{binned}", "target_names": names}

    @cached_property
    def search(self) -> EnsembleSearch:
        return EnsembleSearch(self.target, self.target, self.available, complete=self.complete)


def _label_codes(target: np.ndarray, classes: int) -> np.ndarray:
    if classes <= MAX_LABELS:
        return np.arange(MAX_LABELS, dtype=np.uint8)
    commonest_first = np.argsort(-np.bincount(target, minlength=classes), kind="stable")
    return np.minimum(np.argsort(commonest_first), MAX_LABELS - 1).astype(np.uint8)


def fingerprints(rows: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row's bytes, never 0."""
    data = np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8)
    if data.shape[1] % 8:
        data = np.pad(data, ((0, 0), (0, -data.shape[1] % 8)))
    return _fingerprints(data.view(np.uint64))


@kernel
def _fingerprints(words: np.ndarray) -> np.ndarray:
    keys = np.empty(len(words), np.uint64)
    for row in range(len(words)):
        key = np.uint64(0)
        for place in range(words.shape[1]):  # each word is mixed alone, so the loop vectorises
            word = words[row, place] + np.uint64(place + 1) * np.uint64(0x9E3779B97F4A7C15)
            word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            key += word ^ (word >> np.uint64(31))
        keys[row] = max(key, np.uint64(1))
    return keys


@kernel
def _remember(
    keys: np.ndarray,
    codes: np.ndarray,
    new: np.ndarray,
    slots: np.ndarray,
    known_keys: np.ndarray,
    known_codes: np.ndarray,
) -> None:
    for i in new:
        slot = slots[i]
        known_keys[slot] = keys[i]
        for row in range(codes.shape[1]):
            known_codes[slot, row] = codes[i, row]
