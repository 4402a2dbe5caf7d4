"""Discrete codes, and the cells that several of them cut the rows into."""

import math

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.kernels import kernel


def as_codes(values: ArrayLike) -> np.ndarray:
    """Any labels, shaped (models, rows) or (rows,), as int32 rows that each count up from 0."""
    try:
        labels = np.atleast_2d(values)
        small = labels.dtype.kind in "biu" and labels.size and labels.min() >= 0
        if not (small and labels.max() < 2**16):
            labels = np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
    except (TypeError, ValueError) as error:
        raise InputError("Codes must be rows of equal length, all numbers or all text.") from error
    if labels.ndim != 2 or labels.shape[1] == 0:
        raise InputError(f"Codes must be (models, rows) with at least one row, not {labels.shape}.")
    codes = np.array(labels, np.int32, order="C")
    _renumber(codes, int(codes.max(initial=0)) + 1)
    return codes


@kernel
def _renumber(codes: np.ndarray, limit: int) -> None:
    seen_in = np.full(limit, -1, np.int32)
    number = np.empty(limit, np.int32)
    for model in range(len(codes)):
        used = 0
        for row in range(codes.shape[1]):
            code = codes[model, row]
            if seen_in[code] != model:
                seen_in[code], number[code] = model, used
                used += 1
            codes[model, row] = number[code]


@kernel
def sizes(cells: np.ndarray) -> np.ndarray:
    """The number of rows in each cell."""
    largest = 0
    for cell in cells:
        largest = max(largest, cell)
    counts = np.zeros(largest + 1, np.int32)
    for cell in cells:
        counts[cell] += 1
    return counts


@kernel
def rows_by_cell(cells: np.ndarray) -> np.ndarray:
    """A stable counting sort."""
    place = sizes(cells)
    start = 0
    for cell in range(len(place)):
        place[cell], start = start, start + place[cell]
    order = np.empty(len(cells), np.int32)
    for row in range(len(cells)):
        order[place[cells[row]]] = row
        place[cells[row]] += 1
    return order


@kernel
def refine(cells: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The cells of the pair (cell, code), numbered from 0 without gaps."""
    seen_in = np.full(len(sizes(codes)), -1, np.int32)
    number = np.empty(len(seen_in), np.int32)
    refined = np.empty(len(cells), np.int32)
    used = 0
    for row in rows_by_cell(cells):
        code = codes[row]
        if seen_in[code] != cells[row]:
            seen_in[code], number[code] = cells[row], used
            used += 1
        refined[row] = number[code]
    return refined


def joint_cells(codes: np.ndarray) -> np.ndarray:
    """One cell for each distinct column of (models, rows) codes."""
    cells = np.zeros(codes.shape[1], np.int32)
    for model in codes:
        cells = refine(cells, model)
    return cells


@kernel
def entropy(counts: np.ndarray) -> float:
    total, bits = 0, 0.0
    for count in counts:
        total += count
    for count in counts:
        if count:
            bits -= count / total * math.log2(count / total)
    return bits


@kernel
def shuffled_information(left: np.ndarray, right: np.ndarray) -> float:
    """E0: the mean mutual information of two codes with these margins, over all shuffles."""
    total, bits = 0, 0.0
    for count in left:
        total += count
    cells_of_size = sizes(left)
    for a in range(1, len(cells_of_size)):
        if cells_of_size[a]:
            for b in right:
                bits += cells_of_size[a] * expected_cell(a, b + 0, total)
    return bits


@kernel
def expected_cell(a: int, b: int, n: int) -> float:
    """The mean of (k/n) log(n k/(a b)) for a hypergeometric k, walking outward from its mode."""
    mode = (a + 1) * (b + 1) // (n + 2)
    mass, bits = 0.0, 0.0
    for step in (1, -1):
        k, chance = mode, 1.0
        while chance > 1e-17:
            if k != mode or step == 1:
                mass += chance
                bits += chance * k / n * math.log2(n * k / (a * b)) if k else 0.0
            if step == 1:
                chance *= (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1))
            else:
                chance *= k * (n - a - b + k) / ((a - k + 1) * (b - k + 1))
            k += step
    return bits / mass
