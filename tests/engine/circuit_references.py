"""Independent ways to a circuit's response, for the tests and the benchmark."""

import re
import subprocess

import numpy as np


def nodal_system(circuit, hertz, ohms):
    """The complex matrices, the source's current into each node, and the output's index."""
    ends = {node for part in circuit.parts for node in (part.start, part.end)}
    index = {
        node: i for i, node in enumerate(["0", *sorted(ends - {"0"} | {circuit.input, "out"})])
    }
    matrices, s = np.zeros((len(hertz), len(index), len(index)), complex), 2j * np.pi * hertz
    edges = [(circuit.input, "0", 1 / ohms), ("out", "0", 1 / ohms)] + [
        (start, end, s * value if name[0] == "C" else 1 / (s * value))
        for name, start, end, value in circuit.parts
    ]
    for start, end, admittance in edges:
        for a, b in [(index[start], index[end]), (index[end], index[start])]:
            matrices[:, a, a] += admittance
            matrices[:, a, b] -= admittance
    current = np.eye(len(index), dtype=complex)[index[circuit.input]] * 2 / ohms
    return matrices[:, 1:, 1:], current[1:], index["out"] - 1


def numpy_response(circuit, hertz, ohms):
    matrices, current, output = nodal_system(circuit, hertz, ohms)
    return np.abs(np.linalg.solve(matrices, current)[:, output])


def ngspice_response(netlist, points_a_decade=None):
    """Frequencies and volts, as `ngspice -b` prints them."""
    if points_a_decade:
        netlist = re.sub(r"\.ac dec \d+", f".ac dec {points_a_decade}", netlist)
    done = subprocess.run(
        ["ngspice", "-b"], input=netlist, capture_output=True, text=True, check=True
    )
    return np.array(re.findall(r"^\d+\t(\S+)\t(\S+)", done.stdout, re.MULTILINE), float).T


def worst_share(goal, hertz, volts):
    """The largest deviation inside a band, as a share of its tolerance."""
    samples = goal.samples()
    wanted, tolerance = (np.interp(hertz, samples.hertz, column) for column in samples[1:])
    return np.nanmax(np.abs(volts - wanted) / tolerance)
