"""Error-correcting codes, (classes, bits), built a column at a time.

A column depends only on those before it, so a longer code begins with the shorter one. No column
is constant, and none repeats another or its complement: the first class's bit is always 0.
"""

import numpy as np

_TRIES = 64


def distinct_columns(classes: int) -> int:
    return 2 ** (classes - 1) - 1


def exhaustive_column(classes: int, number: int) -> np.ndarray:
    return (2 * number >> np.arange(classes) & 1).astype(np.uint8)


def random_column(code: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Of several random columns, the one that best parts the classes that are now closest."""
    distances = hamming_distances(code)
    closeness = np.exp2(-2.0 * (distances - min_distance(distances)).clip(0, 20))
    used = {column.tobytes() for column in code.T} | {bytes(len(code))}
    fresh: list[np.ndarray] = []
    while not fresh:
        tries = _tries(distances, random)
        fresh = [column for column in tries ^ tries[:, :1] if column.tobytes() not in used]
    signs = 2.0 * np.array(fresh) - 1
    return fresh[np.argmin(((signs @ closeness) * signs).sum(1).round(6))]


def _tries(distances: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """While words are shared, halve each set of twins: log2(classes) bits then part them all."""
    twins = np.argmax(distances == 0, axis=1)
    draws = random.random((_TRIES, len(twins)))
    if len(set(twins.tolist())) == len(twins):
        return (draws < 0.5).astype(np.uint8)
    return (np.argsort(np.argsort(twins + draws)) % 2).astype(np.uint8)


def hamming_distances(code: np.ndarray) -> np.ndarray:
    signs = 2.0 * code - 1
    return ((code.shape[1] - signs @ signs.T) / 2).astype(np.int64)


def min_distance(distances: np.ndarray) -> int:
    return int(distances[~np.eye(len(distances), dtype=bool)].min())
