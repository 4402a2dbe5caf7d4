"""Error-correcting codes, (classes, bits), built a column at a time.

A column depends only on those before it, so a longer code begins with the shorter one. No column
is constant, and none repeats another or its complement: the first class's bit is always 0.
"""

from collections.abc import Iterator

import numpy as np

_TRIES = 64
_ROWS_AT_ONCE = 2048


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


def agreements(bits: np.ndarray, code: np.ndarray) -> Iterator[np.ndarray]:
    """(rows, classes), some rows at a time: how many of a row's bits each code word has too."""
    signs = 2 * code.T.astype(np.float32) - 1  # whole numbers this small are exact
    for part in np.split(bits, range(_ROWS_AT_ONCE, len(bits), _ROWS_AT_ONCE)):
        balance = (2 * part.astype(np.float32) - 1) @ signs
        yield (balance.astype(np.int16) + len(signs)) >> 1


def nearest_words(bits: np.ndarray, code: np.ndarray) -> np.ndarray:
    """Each row's class, the first on a tie."""
    return np.concatenate([part.argmax(1) for part in agreements(bits, code)], dtype=np.int32)


def min_distance(distances: np.ndarray) -> int:
    return int(distances[~np.eye(len(distances), dtype=bool)].min())
