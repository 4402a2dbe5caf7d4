"""Nodal analysis of a network between a 2 V source and a load of equal resistance.

Inductors and capacitors have imaginary admittances, so an edge needs one real susceptance at each
frequency. Inner nodes go one by one, the least connected first, by the star-mesh transform

    b_ij += b_i b_j / Σ b

and only the last three edges, among input, output and ground, meet complex numbers. The choice
of node serves every frequency, so the arithmetic is a few loops that the compiler vectorises.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.circuits.growth import SCRATCH_ROWS, grow
from engine.circuits.network import (
    CAPACITOR,
    GROUND,
    INDUCTOR,
    INPUT,
    MAX_NODES,
    OUTPUT,
    TERMINAL_SET,
    Network,
    amount,
    count,
    lowest,
    neighbours,
    new_network,
    pop_lowest,
)
from engine.circuits.tidying import tidy
from engine.kernels import inner, inner_kernel, kernel

_ZEROS, _PIVOT, _FIRST_EDGE = 0, 1, 2
_ROWS = 6 * MAX_NODES  # a tree grows a sparse network, which has far fewer edges than this


class _Mesh(NamedTuple):
    """The network's edges, whatever parts they stand for."""

    near: np.ndarray  # the set of each node's neighbours
    edges: np.ndarray  # (node, node): for neighbours, which of the rows is their edge's
    rows: np.ndarray  # (edge, frequency): susceptances, in units of the load's conductance
    spare: np.ndarray  # a stack of the rows that are free again


@kernel
def grown(genome: np.ndarray) -> tuple[np.ndarray, int]:
    """One program's amounts (kind, node, node), with 0 for no part; and its output's node."""
    network, scratch = new_network(), np.empty((SCRATCH_ROWS, genome[0] + 4), np.int64)
    nodes, output = grow(genome, network, scratch)
    tidy(network, nodes, scratch)
    amounts = np.empty((2, nodes, nodes))
    for kind, a, b in np.ndindex(2, nodes, nodes):
        amounts[kind, a, b] = amount(network, kind, a, b)
    return amounts, output


@kernel
def simulate(genomes: np.ndarray, hertz: np.ndarray, ohms: float) -> tuple[np.ndarray, np.ndarray]:
    """Volts at the load (programs, frequencies), not finite if unsolvable; and counts of parts."""
    network, scratch = new_network(), np.empty((SCRATCH_ROWS, genomes.shape[1] + 4), np.int64)
    near, spare = np.empty(MAX_NODES, np.int64), np.empty(_ROWS, np.int64)
    rows, unit = np.empty((_ROWS, len(hertz))), np.empty((2, len(hertz)))
    mesh = _Mesh(near, np.empty((MAX_NODES, MAX_NODES), np.int64), rows, spare)
    for k in range(len(hertz)):
        omega = 2 * math.pi * hertz[k]
        unit[INDUCTOR, k], unit[CAPACITOR, k], rows[_ZEROS, k] = -ohms / omega, ohms * omega, 0.0
    volts, parts = np.empty((len(genomes), len(hertz))), np.empty(len(genomes))
    for i in range(len(genomes)):
        nodes, output = grow(genomes[i], network, scratch)
        tidy(network, nodes, scratch)
        used, parts[i] = _stamp(network, nodes, unit, mesh)
        if _eliminate(mesh, nodes, used):
            _load_voltage(mesh, output, volts[i])
        else:
            volts[i] = np.nan
    return volts, parts


@inner("contract")
def _stamp(network: Network, nodes: int, unit: np.ndarray, mesh: _Mesh) -> tuple[int, int]:
    """Give each edge a row of susceptances. Gives the rows used, and the number of parts."""
    used, part_ends = _FIRST_EDGE, 0
    for a in range(nodes):
        mesh.near[a] = neighbours(network, a)
        part_ends += count(network.links[INDUCTOR, a]) + count(network.links[CAPACITOR, a])
        earlier = mesh.near[a] & (1 << a) - 1
        while earlier:
            b, earlier = pop_lowest(earlier)
            coil, capacitor = amount(network, INDUCTOR, a, b), amount(network, CAPACITOR, a, b)
            row = mesh.rows[used]
            for k in range(len(row)):
                row[k] = coil * unit[INDUCTOR, k] + capacitor * unit[CAPACITOR, k]
            mesh.edges[a, b] = mesh.edges[b, a] = used
            used += 1
    return used, part_ends // 2


@inner("contract")
def _eliminate(mesh: _Mesh, nodes: int, used: int) -> bool:
    """Leave only the edges among the terminals. False if the rows run out."""
    near, edges, rows, spare = mesh
    freed, remaining = 0, 0
    for node in range(nodes):
        remaining |= near[node] & ~TERMINAL_SET
    while remaining:
        node = _least_connected(near, remaining)
        remaining ^= 1 << node
        _invert_sum(rows, edges[node], near[node])
        rays = near[node]
        while rays:
            a, rays = pop_lowest(rays)
            others = rays
            while others:
                b, others = pop_lowest(others)
                is_new = not near[a] >> b & 1
                if is_new:
                    if not freed and used == _ROWS:
                        return False
                    edges[a, b] = edges[b, a] = spare[freed - 1] if freed else used
                    freed, used = max(freed - 1, 0), used + (freed == 0)
                    near[a], near[b] = near[a] | 1 << b, near[b] | 1 << a
                _add_product(rows, edges[a, b], is_new, edges[node, a], edges[node, b])
            near[a] ^= 1 << node
            spare[freed], freed = edges[node, a], freed + 1
    return True


@inner_kernel
def _least_connected(near: np.ndarray, candidates: int) -> int:
    least = MAX_NODES * MAX_NODES
    while candidates:
        node, candidates = pop_lowest(candidates)
        least = min(least, count(near[node]) * MAX_NODES + node)
    return least % MAX_NODES


@inner_kernel
def _invert_sum(rows: np.ndarray, edges: np.ndarray, rays: int) -> None:
    """Nearly every node has two or three rays, and one pass over the frequencies takes three."""
    a, rays = pop_lowest(rays)
    b, rays = pop_lowest(rays)  # a node with one ray would have been dangling
    pivot, first, second = rows[_PIVOT], rows[edges[a]], rows[edges[b]]
    if count(rays) <= 1:
        third = rows[edges[lowest(rays)] if rays else _ZEROS]
        for k in range(len(pivot)):
            pivot[k] = 1.0 / (first[k] + second[k] + third[k])
        return
    for k in range(len(pivot)):
        pivot[k] = first[k] + second[k]
    while rays:
        other, rays = pop_lowest(rays)
        more = rows[edges[other]]
        for k in range(len(pivot)):
            pivot[k] += more[k]
    for k in range(len(pivot)):
        pivot[k] = 1.0 / pivot[k]


@inner_kernel
def _add_product(rows: np.ndarray, edge: int, is_new: bool, first: int, second: int) -> None:
    row, a, b, pivot = rows[edge], rows[first], rows[second], rows[_PIVOT]
    if is_new:
        for k in range(len(row)):
            row[k] = a[k] * b[k] * pivot[k]
    else:
        for k in range(len(row)):
            row[k] += a[k] * b[k] * pivot[k]


@inner_kernel
def _between(mesh: _Mesh, a: int, b: int) -> int:
    return mesh.edges[a, b] if mesh.near[a] >> b & 1 else _ZEROS


@inner("contract")
def _load_voltage(mesh: _Mesh, output: int, volts: np.ndarray) -> None:
    """|2t / ((1 + j(t + p))(1 + j(t + q)) + t²)|, for a through edge t between shunts p and q."""
    p, q = mesh.rows[_between(mesh, INPUT, GROUND)], mesh.rows[_between(mesh, OUTPUT, GROUND)]
    t = mesh.rows[_between(mesh, INPUT, OUTPUT)]
    if output == INPUT:
        for k in range(len(volts)):
            volts[k] = 2.0 / math.sqrt(4.0 + p[k] * p[k])
        return
    for k in range(len(volts)):
        real, imaginary = 1.0 - t[k] * (p[k] + q[k]) - p[k] * q[k], 2.0 * t[k] + p[k] + q[k]
        volts[k] = 2.0 * abs(t[k]) / math.sqrt(real * real + imaginary * imaginary)
