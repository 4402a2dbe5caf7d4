"""Joint entropies of every pair of models, alone and with the target."""

from typing import Any

import numpy as np

from engine.analysis.cells import refine, rows_by_cell, sizes
from engine.kernels import inner_kernel, kernel, popcount

U: Any = np.uint64  # an unsigned index needs no check for wrapping, so its loop vectorises
_CELLS_AT_ONCE = 2**23
_BYTES = 128
_TALLIES = 2 * _BYTES  # two to a byte; one for each level of each model in a block


def pair_entropies(codes: np.ndarray, target: np.ndarray) -> np.ndarray:
    """H(Zi, Zj) and H(Zi, Zj, Y) in bits, as (2, models, models), for j up to i only."""
    models, rows = codes.shape
    share = np.arange(rows + 1) / rows
    bits = -share * np.log2(share, out=np.zeros(rows + 1), where=share > 0)
    levels, classes = int(codes.max(initial=0)) + 1, int(target.max()) + 1
    sums = np.empty((2, models, models))
    # Bits and tallies cost a look-up for each cell of the joint table, so they suit small ones.
    if levels > _BYTES or levels * (rows / 40 + min(levels * classes, rows)) >= 5 * rows:
        _count_by_rows(codes, target, levels, bits, sums)
    elif levels > 2:
        _count_by_tallies(codes, target, levels, classes, bits, sums)
    else:
        _count_by_bits(*_packed_by_class(codes, target), sizes(target), bits, sums)
    return sums


def _packed_by_class(codes: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(words, models) of two-level codes, and the word at which each class's rows begin."""
    counts = sizes(target)
    starts = np.append(0, np.cumsum((counts + 63) // 64))
    packed, order = np.zeros((len(codes), 8 * starts[-1]), np.uint8), rows_by_cell(target)
    models = max(1, _CELLS_AT_ONCE // len(target))
    for first in range(0, len(codes), models):
        block = slice(first, first + models)
        ordered = codes[block].astype(np.uint8, "C").take(order, axis=1)
        parts = np.split(ordered, np.cumsum(counts[:-1]), axis=1)
        for start, part in zip(8 * starts, parts, strict=False):
            packed[block, start : start + (part.shape[1] + 7) // 8] = np.packbits(part, axis=1)
    return packed.view(np.uint64).T.copy(), starts


@kernel
def _count_by_bits(
    words: np.ndarray, starts: np.ndarray, counts: np.ndarray, bits: np.ndarray, sums: np.ndarray
) -> None:
    """With two levels, the rows where both models say 1 settle the rest of their table."""
    models = words.shape[1]
    ones = np.empty((len(counts) + 1, models), np.int64)  # in each class, and last in all
    in_class, in_all = np.empty(models, np.int64), np.empty(models, np.int64)
    for i in range(models):
        for j in range(i + 1):
            in_all[j], sums[0, i, j], sums[1, i, j] = 0, 0.0, 0.0
        for label in range(len(counts)):
            in_class[: i + 1] = 0
            for word in range(starts[label], starts[label + 1]):
                own, others = words[word, i], words[word]
                for j in range(U(i + 1)):
                    in_class[j] += popcount(own & others[j])
            for j in range(U(i + 1)):
                in_all[j] += in_class[j]
            _add_tables(in_class, i, counts[label], ones[label], bits, sums[1, i])
        _add_tables(in_all, i, len(bits) - 1, ones[-1], bits, sums[0, i])


@inner_kernel
def _add_tables(
    both: np.ndarray, i: int, rows: int, ones: np.ndarray, bits: np.ndarray, sums: np.ndarray
) -> None:
    own = ones[i] = both[i]
    for j in range(U(i + 1)):
        shared, only = both[j], ones[j] - both[j]
        sums[j] += (
            bits[U(shared)] + bits[U(own - shared)] + (bits[U(only)] + bits[U(rows - own - only)])
        )


@kernel
def _count_by_tallies(
    codes: np.ndarray,
    target: np.ndarray,
    levels: int,
    classes: int,
    bits: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Model i against a block of models at once.

    Each row becomes a one-hot line for the block. Adding up the lines of the rows in one cell of
    (Zi, Y) gives that cell's part of every joint table.
    """
    models, rows = codes.shape
    order, starts = _sort_by_cell(codes, target, levels, classes)
    lines, totals = np.empty((rows + 1) * _BYTES, np.uint8), np.empty((2, _TALLIES))
    cell, level = np.empty(_TALLIES, np.uint32), np.empty(_TALLIES, np.uint32)
    recent, block = np.zeros(_TALLIES, np.uint8), _TALLIES // levels
    for first in range(0, models, block):
        count = min(block, models - first)
        lines.fill(0)
        for j in range(count):
            for row in range(rows):
                tally = j * levels + codes[first + j, row]
                lines[row * _BYTES + tally % _BYTES] |= 1 if tally < _BYTES else 16
        for i in range(first, models):
            totals.fill(0.0)
            for own in range(0, levels * classes, classes):
                level.fill(0)
                for at in range(own, own + classes):
                    if starts[i, at] < starts[i, at + 1]:
                        _add_lines(lines, order[i], starts[i, at], starts[i, at + 1], recent, cell)
                        for k in range(U(_TALLIES)):
                            level[k] += cell[k]
                        for k in range(U(count * levels)):
                            totals[1, k] += bits[cell[k]]
                for k in range(U(count * levels)):
                    totals[0, k] += bits[level[k]]
            for j in range(min(count, i + 1 - first)):
                pair = triple = 0.0
                for k in range(j * levels, (j + 1) * levels):
                    pair, triple = pair + totals[0, k], triple + totals[1, k]
                sums[0, i, first + j], sums[1, i, first + j] = pair, triple


@kernel
def _sort_by_cell(
    codes: np.ndarray, target: np.ndarray, levels: int, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each model, the rows in order of (level, class), and where each such cell starts."""
    models, rows = codes.shape
    order = np.empty((models, rows), np.uint32)
    starts = np.zeros((models, levels * classes + 2), np.int64)
    for i in range(models):
        for row in range(rows):
            starts[i, codes[i, row] * classes + target[row] + 2] += 1
        for at in range(2, starts.shape[1]):
            starts[i, at] += starts[i, at - 1]
        for row in range(rows):
            at = codes[i, row] * classes + target[row] + 1
            order[i, starts[i, at]] = row
            starts[i, at] += 1
    return order, starts


@inner_kernel
def _add_lines(
    lines: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    recent: np.ndarray,
    cell: np.ndarray,
) -> None:
    """Eight lines at a time, which half a byte can hold; `recent` is emptied before it is full."""
    for k in range(U(_TALLIES)):
        cell[k] = 0
    for at in range(start, stop, 8):
        a, b = _line(order, at, stop), _line(order, at + 1, stop)
        c, d = _line(order, at + 2, stop), _line(order, at + 3, stop)
        e, f = _line(order, at + 4, stop), _line(order, at + 5, stop)
        g, h = _line(order, at + 6, stop), _line(order, at + 7, stop)
        for k in range(U(_BYTES)):
            four = lines[a + k] + lines[b + k] + lines[c + k] + lines[d + k]
            both = np.uint8(four + lines[e + k] + lines[f + k] + lines[g + k] + lines[h + k])
            recent[k] += both & np.uint8(15)
            recent[k + U(_BYTES)] += both >> np.uint8(4)
        if at + 8 >= stop or (at - start) % 248 == 240:
            for k in range(U(_TALLIES)):
                cell[k] += recent[k]
                recent[k] = 0


@inner_kernel
def _line(order: np.ndarray, at: int, stop: int) -> Any:
    """Where a row's line begins. Past `stop`, it is the empty line after the last row."""
    return U(order[U(at)] if at < stop else len(order)) * U(_BYTES)


@kernel
def _count_by_rows(
    codes: np.ndarray, target: np.ndarray, levels: int, bits: np.ndarray, sums: np.ndarray
) -> None:
    """One pass over the rows for each pair, however many levels there are."""
    counts = np.zeros(levels, np.uint32)
    for i in range(len(codes)):
        for with_target in range(2):
            cells = refine(codes[i], target) if with_target else codes[i]
            order, cell_sizes = rows_by_cell(cells), sizes(cells)
            for j in range(i + 1):
                start, total = 0, 0.0
                for size in cell_sizes:
                    for place in range(start, start + size):
                        counts[codes[j, order[place]]] += 1
                    for place in range(min(size, levels)):
                        level = place if levels <= size else codes[j, order[start + place]]
                        total += bits[counts[level]]
                        counts[level] = 0
                    start += size
                sums[with_target, i, j] = total
