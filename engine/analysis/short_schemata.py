"""Every schema that fits in a short window, tallied at once."""

import itertools
from functools import cache

import numpy as np

WINDOW = 6


@cache
def window_schemata(width: int) -> tuple[list[str], np.ndarray]:
    """Those that start with a defined bit, and a (2^width, schemata) table of what each matches."""
    texts = ["".join(symbols) for symbols in itertools.product("01", *["01*"] * (width - 1))]
    defined = np.array([int(text[::-1].replace("0", "1").replace("*", "0"), 2) for text in texts])
    values = np.array([int(text[::-1].replace("*", "0"), 2) for text in texts])
    matches = np.arange(2**width)[:, None] & defined == values
    return [text.rstrip("*") for text in texts], matches.astype(float)


def tally(bits: np.ndarray, weights: list[np.ndarray]) -> tuple[list[str], list[np.ndarray]]:
    """For each weight, its sum over the instances of each schema at each start: (loci, schemata).

    A schema that would run past the last locus has no instances.
    """
    size, length = bits.shape
    width = min(WINDOW, length)
    texts, matches = window_schemata(width)
    windows = np.zeros((size, length), np.uint8)
    for offset in range(width):
        windows[:, : length - offset] |= bits[:, offset:] << offset
    cells = (windows + (np.arange(length) << width)).ravel()
    fits = np.arange(length)[:, None] + np.array([len(text) for text in texts]) <= length
    totals = [np.bincount(cells, np.repeat(weight, length), length << width) for weight in weights]
    return texts, [total.reshape(length, -1) @ matches * fits for total in totals]
