"""Inductors and capacitors between numbered nodes. A set of nodes is the bits of one integer."""

from typing import NamedTuple

import numpy as np

from engine.kernels import inner_kernel, kernel, popcount

INDUCTOR, CAPACITOR = range(2)
GROUND, INPUT, OUTPUT = range(3)
TERMINALS = 3
TERMINAL_SET = 2**TERMINALS - 1
MAX_NODES = 63  # room for well over a hundred parts


class Network(NamedTuple):
    """An amount is a capacitance or the reciprocal of an inductance, so both add up in parallel."""

    links: np.ndarray  # (kind, node): the set of nodes to which such a part leads
    amounts: np.ndarray  # (kind, node, node): symmetric, and meaningful only where there is a link


@kernel
def new_network() -> Network:
    return Network(np.zeros((2, MAX_NODES), np.int64), np.empty((2, MAX_NODES, MAX_NODES)))


@inner_kernel
def count(nodes: int) -> int:
    return popcount(np.uint64(nodes))


@inner_kernel
def lowest(nodes: int) -> int:
    return count((nodes & -nodes) - 1)


@inner_kernel
def pop_lowest(nodes: int) -> tuple[int, int]:
    """The lowest node, and the set of the others."""
    return lowest(nodes), nodes & (nodes - 1)


@inner_kernel
def neighbours(network: Network, node: int) -> int:
    return network.links[INDUCTOR, node] | network.links[CAPACITOR, node]


@inner_kernel
def amount(network: Network, kind: int, a: int, b: int) -> float:
    return network.amounts[kind, a, b] if network.links[kind, a] >> b & 1 else 0.0


@inner_kernel
def connect(network: Network, kind: int, a: int, b: int, more: float) -> None:
    network.amounts[kind, a, b] = network.amounts[kind, b, a] = amount(network, kind, a, b) + more
    network.links[kind, a] |= 1 << b
    network.links[kind, b] |= 1 << a
