"""Joint entropies of every pair of models, alone and with the target."""

import numpy as np

from engine.analysis.cells import refine, rows_by_cell, sizes
from engine.kernels import kernel, popcount


def pair_entropies(codes: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """H(Zi, Zj) and H(Zi, Zj, Y) in bits, each (models, models)."""
    models, rows = codes.shape
    share = np.arange(rows + 1) / rows
    bits = -share * np.log2(share, out=np.zeros(rows + 1), where=share > 0)
    levels, classes = int(codes.max(initial=0)) + 1, int(target.max()) + 1
    sums = np.zeros((2, models, models))
    # Bit planes cost a pass for each cell of the joint table, so they suit few levels only.
    if levels**2 * (rows / 64 + 3 * classes) < 6 * rows:
        _count_on_planes(*_bit_planes(codes, target, levels), bits, sums)
    else:
        _count_by_rows(codes, target, levels, bits, sums)
    pairs, triples = sums + np.tril(sums, -1).transpose(0, 2, 1)
    return pairs, triples


@kernel
def _bit_planes(
    codes: np.ndarray, target: np.ndarray, levels: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A bit set of rows for each level and model. Each class starts at a word of its own."""
    class_sizes = sizes(target)
    first_word = np.zeros(len(class_sizes) + 1, np.int64)
    for label in range(len(class_sizes)):
        first_word[label + 1] = first_word[label] + (class_sizes[label] + 63) // 64
    place, filled = np.empty(len(target), np.int64), np.zeros(len(class_sizes), np.int64)
    for row in range(len(target)):
        place[row] = 64 * first_word[target[row]] + filled[target[row]]
        filled[target[row]] += 1
    planes = np.zeros((levels, first_word[-1], len(codes)), np.uint64)
    margins = np.zeros((len(class_sizes), levels, len(codes)), np.int64)
    for model in range(len(codes)):
        for row in range(len(target)):
            level = codes[model, row]
            planes[level, place[row] >> 6, model] |= np.uint64(1) << np.uint64(place[row] & 63)
            margins[target[row], level, model] += 1
    return planes, margins, first_word


@kernel
def _count_on_planes(
    planes: np.ndarray,
    margins: np.ndarray,
    first_word: np.ndarray,
    bits: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Model i against all j <= i at once. Each table's last row and column follow from margins."""
    classes, levels, models = margins.shape
    cell, both = np.empty(models, np.int64), np.empty(models, np.int64)
    row_rest = np.empty((classes, models), np.int64)
    for i in range(models):
        others, column_rest = i + 1, margins.copy()
        for a in range(levels):
            for label in range(classes):
                row_rest[label, :others] = margins[label, a, i]
            for b in range(levels):
                both[:others] = 0
                for label in range(classes):
                    if a == levels - 1:
                        for j in range(others):
                            cell[j] = column_rest[label, b, j]
                    elif b == levels - 1:
                        for j in range(others):
                            cell[j] = row_rest[label, j]
                    else:
                        cell[:others] = 0
                        for word in range(first_word[label], first_word[label + 1]):
                            mine = planes[a, word, i]
                            for j in range(others):
                                cell[j] += popcount(mine & planes[b, word, j])
                    for j in range(others):
                        row_rest[label, j] -= cell[j]
                        column_rest[label, b, j] -= cell[j]
                        both[j] += cell[j]
                    for j in range(others):
                        sums[1, i, j] += bits[np.uint64(cell[j])]
                for j in range(others):
                    sums[0, i, j] += bits[np.uint64(both[j])]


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
