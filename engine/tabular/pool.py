"""A few distinct candidates out of a population, and the best ensemble among them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.analysis.ensemble_search import Chosen
from engine.evolution.species import Genomes
from engine.evolution.survival import fittest
from engine.tabular.gauge import Gauge, fingerprints

CANDIDATES = 32
FRONT = 8  # the first few are always candidates: elites, or the last ensemble that survived


class Pool(NamedTuple):
    individuals: np.ndarray  # the fittest come first
    codes: np.ndarray
    pairs: np.ndarray  # (3, pairs): joint NI, I(Y;Z) and H(Z), in the order of `all_pairs`
    chosen: Chosen  # its members are places in the pool


def choose_ensemble(
    gauge: Gauge,
    genomes: Genomes,
    fitness: np.ndarray,
    max_members: int,
    size: int = CANDIDATES,
    front: int = FRONT,
) -> Pool:
    individuals = candidates(genomes, fitness, size, front)
    codes = gauge.codes(genomes.take(individuals, 0))
    distinct = _first_of_each(fingerprints(codes))
    individuals, codes = individuals[distinct], codes[distinct]
    mates, count = all_pairs(len(codes)), len(codes)
    pairs = gauge.of_pairs(gauge.planes(codes), mates)
    pair = tuple(mates[count + pairs[0, count:].argmax()].tolist()) if count > 1 else None
    return Pool(individuals, codes, pairs, gauge.search.among(codes).best(max_members, pair))


def candidates(genomes: Genomes, fitness: np.ndarray, size: int, front: int) -> np.ndarray:
    """Half are the fittest. The rest are evenly spread, which is a random share, since children
    are born in random order: a model that is useless alone may complete another."""
    count = len(fitness)
    top = fittest(fitness, min(2 * size, count))
    top = top[np.argsort(-fitness[top], kind="stable")]
    spread = np.arange(0, count, max(count // size, 1))
    looked_at = np.concatenate([top, np.arange(min(front, count)), spread, top])
    keys = fingerprints(genomes.take(looked_at[: -len(top)], 0))
    keys = np.concatenate([keys, keys[: len(top)]])
    order = _first_of_each(keys[: len(top)])[: size // 2] + list(range(len(top), len(keys)))
    return looked_at[order][_first_of_each(keys[order])[:size]]


def _first_of_each(keys: np.ndarray) -> list[int]:
    first: dict[int, int] = {}
    for place, key in enumerate(keys.tolist()):
        first.setdefault(key, place)
    return list(first.values())


@lru_cache(maxsize=64)
def all_pairs(count: int) -> np.ndarray:
    """Each individual with itself, and then every pair once."""
    alone = np.arange(count).repeat(2).reshape(-1, 2)
    return np.concatenate([alone, np.column_stack(np.triu_indices(count, 1))])


def as_matrix(values: np.ndarray, count: int) -> np.ndarray:
    first, second = all_pairs(count).T
    matrix = np.empty((count, count))
    matrix[first, second] = matrix[second, first] = values
    return matrix
