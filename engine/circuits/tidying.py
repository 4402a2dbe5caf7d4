"""Reduces a network to the parts that someone would have to buy. Its response stays the same."""

import numpy as np

from engine.circuits.network import (
    CAPACITOR,
    INDUCTOR,
    TERMINAL_SET,
    TERMINALS,
    Network,
    connect,
    count,
    lowest,
    neighbours,
    pop_lowest,
)
from engine.kernels import inner, inner_kernel


@inner()
def tidy(network: Network, nodes: int, scratch: np.ndarray) -> None:
    live = _carrying_current(network, scratch[0], scratch[1], scratch[2])
    for node in range(nodes):
        for kind in range(2):
            network.links[kind, node] &= live * (live >> node & 1)
    merged = True
    while merged:
        merged = False
        for node in range(TERMINALS, nodes):
            merged |= _merge_series(network, node)


@inner_kernel
def _carrying_current(
    network: Network, path: np.ndarray, below: np.ndarray, touched: np.ndarray
) -> int:
    """No current flows in what floats, or hangs from one node. A depth-first search from the
    terminals never reaches the first, and finds the second as a subtree that touches only its
    parent. For each node on the `path`, `below` is its subtree so far."""
    seen, hanging = TERMINAL_SET, 0
    for terminal in range(TERMINALS):
        depth, path[0] = 0, terminal
        while True:
            unseen = neighbours(network, path[depth]) & ~seen
            if unseen:
                depth, node = depth + 1, lowest(unseen)
                path[depth], below[depth] = node, 1 << node
                touched[depth], seen = neighbours(network, node), seen | 1 << node
            elif depth == 0:
                break
            else:
                if touched[depth] & ~below[depth] == 1 << path[depth - 1]:
                    hanging |= below[depth]
                below[depth - 1] |= below[depth]
                touched[depth - 1] |= touched[depth]
                depth -= 1
    return seen & ~hanging


@inner_kernel
def _merge_series(network: Network, node: int) -> bool:
    """Make one part of two of a kind, if nothing else meets at the node between them."""
    links = network.links
    kind = INDUCTOR if links[INDUCTOR, node] else CAPACITOR
    if count(links[kind, node]) != 2 or links[1 - kind, node]:
        return False
    first, others = pop_lowest(links[kind, node])
    second = lowest(others)
    links[kind, node] = 0
    links[kind, first] ^= 1 << node
    links[kind, second] ^= 1 << node
    a, b = network.amounts[kind, node, first], network.amounts[kind, node, second]
    connect(network, kind, first, second, a * b / (a + b))
    return True
