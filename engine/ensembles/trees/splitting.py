"""The best split of one node, by Gini impurity, from histograms of its rows.

A histogram has a channel for each class in the node. A numeric target is scaled to [0, 1] and
shared between two channels, which makes its variance a Gini impurity too. With W the weight and
T the channel totals, a left side (w, t) gains  sum_c (t_c W - T_c w)^2 / (w (W - w) W).
"""

from typing import NamedTuple

import numpy as np

from engine.ensembles.trees.bins import Bins
from engine.ensembles.trees.layout import BINS, BLANK, Signed, U
from engine.kernels import inner_kernel, popcount
from engine.randomness import Stream, below

BLOCK = 8  # columns counted in one pass; their histograms fit the fastest cache
_TIE = 1 + 1e-10


class Workspace(NamedTuple):
    rows: np.ndarray  # uint32; each node owns a range
    channel: np.ndarray  # uint32, beside `rows`
    mass: np.ndarray  # (rows, 2): the weight for the channel, and for regression the next one's
    packed: np.ndarray  # uint64, beside `rows`: a byte for each column being counted
    totals: np.ndarray  # the node's weight in each channel
    running: np.ndarray
    histograms: np.ndarray  # flat (BLOCK, BINS, channels); all zero between uses
    occupied: np.ndarray  # uint64 (BLOCK, 4): a bit for each bin to look at
    columns: np.ndarray  # uint32, shuffled at each node
    order: np.ndarray  # uint32: one column's occupied bins, in the order to cut
    keys: np.ndarray
    best_order: np.ndarray


class Node(NamedTuple):
    start: int
    end: int
    channels: int
    soft: bool  # a numeric target
    weight: float
    least: float  # each side must weigh more than this


@inner_kernel
def best_split(
    bins: Bins, work: Workspace, node: Node, tries: int, random: Stream
) -> tuple[int, int, int, float]:
    """(column, cut, bins, gain): the first `cut` of `work.best_order[:bins]` go left.

    The column is -1 if none splits. Columns come in random order, which breaks ties.
    """
    impurity = node.weight
    for channel in range(node.channels):
        impurity -= work.totals[channel] ** 2 / node.weight
    best_column, best_cut, best_used, best_gain = -1, 0, 0, -1.0
    done, count = 0, len(work.columns)
    while done < count and (done < tries or best_column < 0) and best_gain * _TIE < impurity:
        width = min(BLOCK, (tries if done < tries else count) - done)
        for place in range(done, done + width):
            other = place + below(random, count - place)
            work.columns[place], work.columns[other] = work.columns[other], work.columns[place]
        _count(bins, work, node, done, width)
        for slot in range(width):
            column, base = Signed(work.columns[done + slot]), slot * BINS * node.channels
            used = _list_bins(work, slot)
            if used > 1:
                gain, cut = _best_in_column(work, node, base, used, bins.levels[column], best_gain)
                if cut:
                    best_column, best_cut, best_used, best_gain = column, cut, used, gain
            _clear(work, node.channels, base, used)
        done += width
    return best_column, best_cut, best_used, best_gain


@inner_kernel
def _gather(codes: np.ndarray, work: Workspace, node: Node, done: int, width: int) -> None:
    """Fetch the codes before counting any, so that the waits for scattered rows overlap."""
    for place in range(node.start, node.end):
        row, word = work.rows[U(place)], U(0)
        for slot in range(BLOCK):  # a fixed length, which the compiler unrolls
            column = work.columns[U(done + min(slot, width - 1))]
            word |= U(codes[row, column]) << U(8 * slot)
        work.packed[U(place)] = word


@inner_kernel
def _count(bins: Bins, work: Workspace, node: Node, done: int, width: int) -> None:
    histograms, occupied, channels = work.histograms, work.occupied, node.channels
    _gather(bins.codes, work, node, done, width)
    for place in range(node.start, node.end):
        word, channel = work.packed[U(place)], U(work.channel[U(place)])
        mass, more = work.mass[U(place), 0], work.mass[U(place), 1]
        for slot in range(width):
            code, word = word & U(255), word >> U(8)
            cell = (U(slot * BINS) + code) * U(channels) + channel
            histograms[cell] += mass
            if node.soft:
                histograms[cell + U(1)] += more
            if node.end - node.start <= BINS:
                occupied[U(slot), code >> U(6)] |= U(1) << (code & U(63))
    if node.end - node.start > BINS:  # then it is cheaper to look at each bin than at each row
        for slot in range(width):
            last = bins.counts[work.columns[done + slot]]
            for place in range(last + 1):
                code = U(BLANK if place == last else place)
                if _weight(work, (slot * BINS + Signed(code)) * channels, channels) > 0:
                    occupied[slot, code >> U(6)] |= U(1) << (code & U(63))


@inner_kernel
def _weight(work: Workspace, cell: int, channels: int) -> float:
    weight = 0.0
    for channel in range(channels):
        weight += work.histograms[U(cell + channel)]
    return weight


@inner_kernel
def _list_bins(work: Workspace, slot: int) -> int:
    used = 0
    for part in range(4):
        word = work.occupied[U(slot), part]
        work.occupied[U(slot), part] = 0
        while word:
            work.order[U(used)] = 64 * part + popcount(~word & (word - U(1)))
            word &= word - U(1)
            used += 1
    return used


@inner_kernel
def _clear(work: Workspace, channels: int, base: int, used: int) -> None:
    for channel in range(0, channels, 2):  # by channel, or each bin would become a call to memset
        for place in range(used):
            cell = U(base + channel) + U(work.order[U(place)]) * U(channels)
            work.histograms[cell] = 0.0
            work.histograms[cell + U(channel + 1 < channels)] = 0.0


@inner_kernel
def _best_in_column(
    work: Workspace, node: Node, base: int, used: int, levels: int, best: float
) -> tuple[float, int]:
    """Try each useful order of the bins. The cut is 0 unless one beats `best`.

    Numbers are cut in order, with blanks last and then first. Categories are cut in order of the
    largest class's share, which is exact for two channels; with more, each also stands alone.
    """
    order, orders, best_cut = work.order, 1, 0
    if levels and used > 2:
        _sort_categories(work, node, base, used)
        orders = used - 1 if node.channels > 2 else 1
    elif used > 2 and order[used - 1] == BLANK:
        orders = 2
    for attempt in range(orders):
        if attempt and levels:
            order[0], order[attempt] = order[attempt], order[0]
        elif attempt:
            for place in range(used - 1, 0, -1):
                order[place] = order[place - 1]
            order[0] = BLANK
        gain, cut = _best_cut(work, node, base, 1 if attempt and levels else used - 1, best * _TIE)
        if cut:
            best, best_cut = gain, cut
            for place in range(used):
                work.best_order[U(place)] = order[U(place)]
    return best, best_cut


@inner_kernel
def _sort_categories(work: Workspace, node: Node, base: int, used: int) -> None:
    largest = 0
    for channel in range(node.channels):
        largest = channel if work.totals[channel] > work.totals[largest] else largest
    for end in range(used):
        code, place = work.order[end], end
        cell = base + Signed(code) * node.channels
        key = work.histograms[cell + largest] / _weight(work, cell, node.channels)
        while place and work.keys[place - 1] > key:
            work.keys[place], work.order[place] = work.keys[place - 1], work.order[place - 1]
            place -= 1
        work.keys[place], work.order[place] = key, code


@inner_kernel
def _best_cut(work: Workspace, node: Node, base: int, cuts: int, best: float) -> tuple[float, int]:
    histograms, totals, running, whole = work.histograms, work.totals, work.running, node.weight
    left, second, best_cut = 0.0, 0.0, 0
    best *= whole
    if node.channels > 2:
        for channel in range(node.channels):
            running[U(channel)] = 0.0
    for place in range(cuts):
        cell = U(base) + U(work.order[U(place)]) * U(node.channels)
        if node.channels == 2:  # both channels gain alike, and one fits in a register
            left += histograms[cell] + histograms[cell + U(1)]
            second += histograms[cell + U(1)]
            spread = 2 * (second * whole - totals[1] * left) ** 2
        else:
            added, spread = 0.0, 0.0
            for channel in range(node.channels):
                added += histograms[cell + U(channel)]
            left += added
            for channel in range(node.channels):
                running[U(channel)] += histograms[cell + U(channel)]
                spread += (running[U(channel)] * whole - totals[U(channel)] * left) ** 2
        right = whole - left
        if spread > best * (left * right) and left > node.least and right > node.least:
            best, best_cut = spread / (left * right), place + 1
    return best / whole, best_cut
