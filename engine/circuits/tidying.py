"""Reduces a network to the parts that someone would have to buy. Its response stays the same."""

import numpy as np

from engine.circuits.growth import CAPACITOR, INDUCTOR, TERMINALS, connect
from engine.genomes.programs.nodes import inner

_UNSEEN = -1


@inner()
def tidy(network: np.ndarray, nodes: int, scratch: np.ndarray) -> None:
    _drop_dangling(network, nodes, scratch)
    merged = True
    while merged:
        merged = False
        for node in range(TERMINALS, nodes):
            merged |= _merge_series(network, nodes, node)


@inner()
def linked(network: np.ndarray, a: int, b: int) -> bool:
    return network[INDUCTOR, a, b] + network[CAPACITOR, a, b] > 0


@inner()
def _isolate(network: np.ndarray, nodes: int, node: int) -> None:
    for other in range(nodes):
        for kind in (INDUCTOR, CAPACITOR):
            network[kind, node, other] = network[kind, other, node] = 0.0


@inner()
def _drop_dangling(network: np.ndarray, nodes: int, scratch: np.ndarray) -> None:
    """No current flows in what floats, or hangs from one node. A depth-first search finds it:
    nothing in such a subtree links to a node above its parent, or to another terminal."""
    depth, reach, parent, tried = scratch[0], scratch[1], scratch[2], scratch[3]
    for node in range(nodes):
        depth[node], tried[node] = (1 if node < TERMINALS else _UNSEEN), 0
        reach[node] = nodes
    for terminal in range(TERMINALS):
        node, tried[terminal] = terminal, TERMINALS
        while node != terminal or tried[node] < nodes:
            other = tried[node]
            while other < nodes and not linked(network, node, other):
                other += 1
            tried[node] = other + 1
            if other >= nodes:
                if node != terminal:
                    reach[parent[node]] = min(reach[parent[node]], reach[node])
                    node = parent[node]
            elif depth[other] == _UNSEEN:
                depth[other], parent[other] = depth[node] + 1, node
                node = other
            else:
                elsewhere = other < TERMINALS and other != terminal
                reach[node] = min(reach[node], 0 if elsewhere else depth[other])
    for node in range(TERMINALS, nodes):
        above = node
        while above >= TERMINALS and depth[above] != _UNSEEN and reach[above] < depth[above] - 1:
            above = parent[above]
        if above >= TERMINALS:
            _isolate(network, nodes, node)


@inner()
def _merge_series(network: np.ndarray, nodes: int, node: int) -> bool:
    """Make one part of two of a kind, if nothing else meets at the node between them."""
    inductors = capacitors = first = last = 0
    for other in range(nodes):
        inductors += network[INDUCTOR, node, other] > 0
        capacitors += network[CAPACITOR, node, other] > 0
    if inductors + capacitors != 2 or inductors == 1:
        return False
    kind = INDUCTOR if inductors else CAPACITOR
    for other in range(nodes):
        if network[kind, node, other] > 0:
            first, last = last, other
    a, b = network[kind, node, first], network[kind, node, last]
    _isolate(network, nodes, node)
    connect(network, kind, first, last, a * b / (a + b))
    return True
