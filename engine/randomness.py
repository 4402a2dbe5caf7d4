"""Random streams addressed by seed, purpose and step.

No generator state is carried between steps, so any step can be replayed alone, and a
measurement can never disturb a run. Kernels draw from a SplitMix64 counter, because handing a
numpy Generator to a kernel costs more than a small generation does.
"""

import math

import numpy as np

from engine.kernels import kernel

Stream = np.ndarray  # one uint64, advanced in place

SPLITTING, INITIALISATION, VARIATION, ANALYSIS, INSTANCE = range(5)
PURPOSES = 256  # each island has this many of its own

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def random_word(random: Stream) -> np.uint64:
    random[0] += _GOLDEN
    word = random[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def stream(seed: int, purpose: int, step: int) -> Stream:
    random = np.zeros(1, np.uint64)
    for key in (seed, purpose, step):
        random[0] ^= np.uint64(key)
        random[0] = random_word(random)
    return random


@kernel
def uniform(random: Stream) -> float:
    """A number in [0, 1)."""
    return float(np.int64(random_word(random) >> np.uint64(11))) * 2.0**-53


@kernel
def below(random: Stream, limit: int) -> int:
    """An integer from 0 to limit - 1."""
    return int(uniform(random) * limit)


@kernel
def normal(random: Stream) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(random)))
    return radius * math.cos(2.0 * math.pi * uniform(random))


def generator(random: Stream) -> np.random.Generator:
    """A numpy generator seeded from the stream, for code outside kernels."""
    return np.random.default_rng(random_word(random))
