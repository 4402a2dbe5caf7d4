"""Grows a tree, keeping each node's rows together.

Below its top it grows depth first, so that a branch's rows stay in the cache until it is done.
"""

import sys

import numpy as np

from engine.ensembles.trees.bins import Bins
from engine.ensembles.trees.layout import (
    BINS,
    BLANK,
    BLANK_GOES_RIGHT,
    COLUMN,
    ERROR,
    GAIN,
    LEFT,
    SUBSET,
    THRESHOLD,
    TOP_NODES,
    VALUE,
    WEIGHT,
    Signed,
    U,
)
from engine.ensembles.trees.splitting import BLOCK, Node, Workspace, best_split
from engine.kernels import inner_kernel, kernel
from engine.randomness import Stream

_LARGEST = sys.float_info.max


def grow_tree(
    bins: Bins,
    target: np.ndarray,
    classes: int,
    weights: np.ndarray,
    limits: tuple[int, int, int],
    random: Stream,
) -> dict[str, np.ndarray]:
    """`limits` are the greatest depth, the least rows in a leaf, and the columns to try."""
    rows = weights.nonzero()[0].astype(np.uint32)
    most = min(2 * len(rows), 2 ** (min(limits[0], 40) + 1))
    links, numbers = np.empty((most, 4), np.int32), np.empty((most, 5))
    subsets = np.empty((most // 2, BINS // 8), np.uint8)
    answers, tree = target.astype(np.float64, copy=False), (links, numbers, subsets)
    nodes, sets = _grow(tuple(bins), answers, classes, weights, rows, limits, random, tree)
    return {
        "links": links[:nodes].copy(),
        "numbers": numbers[:nodes].copy(),
        "subsets": subsets[:sets].copy(),
    }


@kernel
def _grow(
    binned: tuple,
    target: np.ndarray,
    classes: int,
    weights: np.ndarray,
    rows: np.ndarray,
    limits: tuple[int, int, int],
    random: Stream,
    tree: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> tuple[int, int]:
    bins, (max_depth, min_leaf, tries), (links, numbers, subsets) = Bins(*binned), limits, tree
    work = _workspace(rows, len(bins.levels), max(classes, 2))
    waiting = np.empty((TOP_NODES + max_depth + 2, 4), np.int64)  # node, start, end, depth
    spare, channel_of = np.empty(len(rows), np.uint32), np.empty(max(classes, 2), np.uint32)
    goes_right = np.empty(BINS, np.uint8)
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, 0, len(rows), 0
    first, last, nodes, sets, root_range = 0, 1, 1, 0, 0.0
    while first < last:
        if nodes < TOP_NODES:
            task, first = waiting[first], first + 1
        else:
            task, last = waiting[last - 1], last - 1
        at, start, end, depth = task[0], task[1], task[2], task[3]
        if classes:
            channels, unit = _tally(work, target, weights, start, end, channel_of, numbers[at]), 1.0
        else:
            spread = _average(work, target, weights, start, end, numbers[at])
            root_range = max(root_range, spread)
            channels, unit = (2, (spread / root_range) ** 2) if spread else (1, 0.0)
            numbers[at, ERROR] *= unit
        weight = numbers[at, WEIGHT]
        node = Node(start, end, channels, classes == 0, weight, min_leaf - 1 + 1e-12 * weight)
        links[at, COLUMN], links[at, LEFT], links[at, BLANK_GOES_RIGHT] = -1, 0, 0
        links[at, SUBSET], numbers[at, THRESHOLD], numbers[at, GAIN] = -1, 0.0, 0.0
        column, cut, used, gain = -1, 0, 0, 0.0
        if channels > 1 and depth < max_depth and weight > 2 * node.least:
            column, cut, used, gain = best_split(bins, work, node, tries, random)
        if column >= 0:
            for place in range(used):
                goes_right[work.best_order[place]] = place >= cut
            middle, heavier = _partition(bins, work, node, weights, column, goes_right, spare)
            links[at, COLUMN], links[at, LEFT], numbers[at, GAIN] = column, nodes, gain * unit
            links[at, BLANK_GOES_RIGHT] = _side(work.best_order, cut, used, BLANK, heavier)
            if bins.levels[column]:
                _write_subset(work.best_order, cut, used, heavier, subsets[sets])
                links[at, SUBSET] = sets
                sets += 1
            else:
                numbers[at, THRESHOLD] = _threshold(bins, column, work.best_order, cut)
            for side in range(2):
                waiting[last, 1], waiting[last, 2] = (middle, end) if side else (start, middle)
                waiting[last, 0], waiting[last, 3] = nodes, depth + 1
                nodes, last = nodes + 1, last + 1
    return nodes, sets


@kernel
def _workspace(rows: np.ndarray, columns: int, channels: int) -> Workspace:
    shuffled = np.empty(columns, np.uint32)
    for column in range(columns):
        shuffled[column] = column
    return Workspace(
        rows,
        np.empty(len(rows), np.uint32),
        np.empty((len(rows), 2)),
        np.empty(len(rows), np.uint64),
        np.empty(channels),
        np.empty(channels),
        np.zeros(BLOCK * BINS * channels),
        np.zeros((BLOCK, 4), np.uint64),
        shuffled,
        np.empty(BINS, np.uint32),
        np.empty(BINS),
        np.empty(BINS, np.uint32),
    )


@inner_kernel
def _tally(
    work: Workspace,
    target: np.ndarray,
    weights: np.ndarray,
    start: int,
    end: int,
    channel_of: np.ndarray,
    numbers: np.ndarray,
) -> int:
    """Describe a node of classes, and give a channel to each class that is in it."""
    by_class = work.running
    for label in range(len(by_class)):
        by_class[label] = 0.0
    for place in range(start, end):
        row = work.rows[U(place)]
        work.channel[U(place)], work.mass[U(place), 0] = Signed(target[row]), weights[row]
    for place in range(start, end):
        by_class[work.channel[U(place)]] += work.mass[U(place), 0]
    channels, weight, largest = 0, 0.0, 0
    for label in range(len(by_class)):
        if by_class[label] > 0:
            channel_of[label], work.totals[channels] = channels, by_class[label]
            channels, weight = channels + 1, weight + by_class[label]
            largest = label if by_class[label] > by_class[largest] else largest
    if 1 < channels < len(by_class):
        for place in range(start, end):
            work.channel[U(place)] = channel_of[work.channel[U(place)]]
    numbers[VALUE], numbers[WEIGHT], numbers[ERROR] = largest, weight, weight - by_class[largest]
    return channels


@inner_kernel
def _average(
    work: Workspace,
    target: np.ndarray,
    weights: np.ndarray,
    start: int,
    end: int,
    numbers: np.ndarray,
) -> float:
    """Describe a node of numbers, with the error in units of their range, which is returned."""
    low, high = np.inf, -np.inf
    for place in range(start, end):
        value = target[work.rows[U(place)]]
        low, high = min(low, value), max(high, value)
    weight, total, squares = 0.0, 0.0, 0.0
    for place in range(start, end):
        row = work.rows[U(place)]
        share = (target[row] - low) / (high - low) if high > low else 0.0
        part = weights[row] * share
        work.channel[U(place)] = 0
        work.mass[U(place), 0], work.mass[U(place), 1] = weights[row] - part, part
        weight, total, squares = weight + weights[row], total + part, squares + part * share
    work.totals[0], work.totals[1] = weight - total, total
    numbers[VALUE], numbers[WEIGHT] = low + (high - low) * (total / weight), weight
    numbers[ERROR] = max(squares - total * total / weight, 0.0)
    return high - low


@inner_kernel
def _partition(
    bins: Bins,
    work: Workspace,
    node: Node,
    weights: np.ndarray,
    column: int,
    goes_right: np.ndarray,
    spare: np.ndarray,
) -> tuple[int, bool]:
    """Move the left rows first, keeping their order. Also says whether the right is heavier."""
    middle, moved, right_weight = node.start, 0, 0.0
    for place in range(node.start, node.end):  # a loop of its own, so that these loads overlap
        row = work.rows[U(place)]
        side = work.channel[U(place)] = goes_right[bins.codes[row, U(column)]]
        right_weight += side * weights[row]
    for place in range(node.start, node.end):
        row, right = work.rows[U(place)], Signed(work.channel[U(place)])
        work.rows[U(middle)] = spare[U(moved)] = row
        middle, moved = middle + 1 - right, moved + right
    for place in range(moved):
        work.rows[U(middle + place)] = spare[U(place)]
    return middle, 2 * right_weight > node.weight


@inner_kernel
def _side(order: np.ndarray, cut: int, used: int, code: int, otherwise: bool) -> bool:
    for place in range(used):
        if order[U(place)] == code:
            return place >= cut
    return otherwise


@inner_kernel
def _write_subset(
    order: np.ndarray, cut: int, used: int, heavier: bool, subset: np.ndarray
) -> None:
    """Categories that never reached this node follow the heavier side."""
    for part in range(len(subset)):
        subset[part] = 255 if heavier else 0
    for place in range(used):
        if (place >= cut) != heavier:
            subset[order[place] >> 3] ^= 1 << (order[place] & 7)


@inner_kernel
def _threshold(bins: Bins, column: int, order: np.ndarray, cut: int) -> float:
    """Midway across the gap between the sides, or past every number if blanks stand alone."""
    if order[cut] == BLANK:
        return _LARGEST
    if order[cut - 1] == BLANK:
        return -_LARGEST
    below, above = bins.highest[column, order[cut - 1]], bins.lowest[column, order[cut]]
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below
