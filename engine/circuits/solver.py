"""Nodal analysis of a network between a 2 V source and a load of equal resistance.

Inductors and capacitors have imaginary admittances, so an edge needs one real susceptance at each
frequency. Inner nodes go one by one, the least connected first, by the star-mesh transform

    b_ij += b_i b_j / Σ b

and only the last three edges, among input, output and ground, meet complex numbers. The choice
of node serves every frequency, so the arithmetic is a few loops that the compiler vectorises.
"""

import math

import numpy as np

from engine.circuits.growth import (
    CAPACITOR,
    GROUND,
    INDUCTOR,
    INPUT,
    OUTPUT,
    SCRATCH_ROWS,
    TERMINALS,
    grow,
    most_nodes,
)
from engine.circuits.tidying import linked, tidy
from engine.genomes.programs.nodes import inner
from engine.kernels import kernel

_NO_EDGE, _PIVOT, _FIRST_EDGE = 0, 1, 2  # rows of susceptances; the first stays all zero


@kernel
def grown(genome: np.ndarray) -> tuple[np.ndarray, int]:
    """One program's network, and its output's node."""
    size = most_nodes(genome[0])
    network, scratch = np.empty((2, size, size)), np.empty((SCRATCH_ROWS, genome[0] + 4), np.int64)
    nodes, output = grow(genome, network, scratch)
    tidy(network, nodes, scratch)
    return network[:, :nodes, :nodes], output


@kernel
def simulate(genomes: np.ndarray, hertz: np.ndarray, ohms: float) -> tuple[np.ndarray, np.ndarray]:
    """Volts at the load (programs, frequencies), not finite if unsolvable; and counts of parts."""
    width, size = genomes.shape[1], most_nodes(genomes.shape[1])
    network, scratch = np.empty((2, size, size)), np.empty((SCRATCH_ROWS, width + 4), np.int64)
    edges, spare = np.empty((size, size), np.int64), np.empty(2 * width + 16, np.int64)
    rows, unit = np.empty((len(spare), len(hertz))), np.empty((2, len(hertz)))
    for k in range(len(hertz)):  # susceptances are in units of the load's conductance
        omega = 2 * math.pi * hertz[k]
        unit[INDUCTOR, k], unit[CAPACITOR, k], rows[_NO_EDGE, k] = -ohms / omega, ohms * omega, 0.0
    volts, parts = np.empty((len(genomes), len(hertz))), np.empty(len(genomes))
    for i in range(len(genomes)):
        nodes, output = grow(genomes[i], network, scratch)
        tidy(network, nodes, scratch)
        used, parts[i] = _stamp(network, nodes, unit, edges, rows, scratch[0])
        if _eliminate(edges, nodes, rows, used, spare, scratch[0], scratch[1]):
            _load_voltage(edges, output, rows, volts[i])
        else:
            volts[i] = np.nan
    return volts, parts


@inner("contract")
def _stamp(
    network: np.ndarray,
    nodes: int,
    unit: np.ndarray,
    edges: np.ndarray,
    rows: np.ndarray,
    degree: np.ndarray,
) -> tuple[int, int]:
    """Give each edge a row of susceptances. Gives the rows used, and the number of parts."""
    used, parts = _FIRST_EDGE, 0
    for a in range(nodes):
        edges[a, a], degree[a] = _NO_EDGE, 0
        for b in range(a):
            edges[a, b] = edges[b, a] = _NO_EDGE
            if linked(network, a, b):
                coil, capacitor, row = network[INDUCTOR, a, b], network[CAPACITOR, a, b], rows[used]
                for k in range(len(row)):
                    row[k] = coil * unit[INDUCTOR, k] + capacitor * unit[CAPACITOR, k]
                edges[a, b] = edges[b, a] = used
                degree[a], degree[b] = degree[a] + 1, degree[b] + 1
                used, parts = used + 1, parts + (coil > 0) + (capacitor > 0)
    return used, parts


@inner()
def _eliminate(
    edges: np.ndarray,
    nodes: int,
    rows: np.ndarray,
    used: int,
    spare: np.ndarray,
    degree: np.ndarray,
    star: np.ndarray,
) -> bool:
    """Leave only the edges among the terminals. `spare` stacks the rows that are free again."""
    freed = 0
    while True:
        node = _least_connected(degree, nodes)
        if node == 0:
            return True
        rays = 0
        for other in range(nodes):
            star[rays] = other
            rays += edges[node, other] != _NO_EDGE
        _invert_sum(rows, edges[node], star, rays)
        for i in range(rays):
            a = star[i]
            for j in range(i + 1, rays):
                b, onto = star[j], edges[a, star[j]]
                if onto == _NO_EDGE:
                    if not freed and used == len(rows):  # far more mesh than a tree can grow
                        return False
                    edges[a, b] = edges[b, a] = spare[freed - 1] if freed else used
                    freed, used = max(freed - 1, 0), used + (freed == 0)
                    degree[a], degree[b] = degree[a] + 1, degree[b] + 1
                _mesh(rows, edges[a, b], onto, edges[node, a], edges[node, b])
            spare[freed], freed = edges[node, a], freed + 1
            edges[a, node], degree[a] = _NO_EDGE, degree[a] - 1
        degree[node] = 0


@inner()
def _least_connected(degree: np.ndarray, nodes: int) -> int:
    """The inner node with the fewest edges, or 0 when none has any."""
    chosen, least = 0, nodes
    for node in range(TERMINALS, nodes):
        if 0 < degree[node] < least:
            chosen, least = node, degree[node]
    return chosen


@inner()
def _invert_sum(rows: np.ndarray, edges: np.ndarray, star: np.ndarray, rays: int) -> None:
    pivot, first = rows[_PIVOT], rows[edges[star[0]]]
    second = rows[edges[star[1]] if rays > 1 else _NO_EDGE]
    third = rows[edges[star[2]] if rays > 2 else _NO_EDGE]
    if rays <= 3:  # nearly always, and then one pass does it
        for k in range(len(pivot)):
            pivot[k] = 1.0 / (first[k] + second[k] + third[k])
        return
    for k in range(len(pivot)):
        pivot[k] = first[k] + second[k] + third[k]
    for ray in range(3, rays):
        more = rows[edges[star[ray]]]
        for k in range(len(pivot)):
            pivot[k] += more[k]
    for k in range(len(pivot)):
        pivot[k] = 1.0 / pivot[k]


@inner("contract")
def _mesh(rows: np.ndarray, edge: int, onto: int, first: int, second: int) -> None:
    # Two loops, since the compiler will not vectorise one whose input may be its output.
    row, a, b, pivot = rows[edge], rows[first], rows[second], rows[_PIVOT]
    if onto == _NO_EDGE:
        for k in range(len(row)):
            row[k] = a[k] * b[k] * pivot[k]
    else:
        for k in range(len(row)):
            row[k] += a[k] * b[k] * pivot[k]


@inner("contract")
def _load_voltage(edges: np.ndarray, output: int, rows: np.ndarray, volts: np.ndarray) -> None:
    """|2t / ((1 + j(t + p))(1 + j(t + q)) + t²)|, for a through edge t between shunts p and q."""
    p, q, t = rows[edges[INPUT, GROUND]], rows[edges[OUTPUT, GROUND]], rows[edges[INPUT, OUTPUT]]
    if output == INPUT:
        for k in range(len(volts)):
            volts[k] = 2.0 / math.sqrt(4.0 + p[k] * p[k])
        return
    for k in range(len(volts)):
        real, imaginary = 1.0 - t[k] * (p[k] + q[k]) - p[k] * q[k], 2.0 * t[k] + p[k] + q[k]
        volts[k] = 2.0 * abs(t[k]) / math.sqrt(real * real + imaginary * imaginary)
