"""Where a circuit could hide a peak from any grid.

Parts without losses can resonate over a millionth of the frequency. But a response turns sharply
only near a pole, and the poles are eigenvalues: the s for which (s² C + s G + 1/L) v = 0.
"""

import math

import numpy as np

from engine.circuits.goals import Filter, Grid
from engine.circuits.network import CAPACITOR, GROUND, INDUCTOR, INPUT
from engine.circuits.solver import grown

# Near a pole the response runs round a circle. These offsets, in half-widths, step evenly round it.
_OFFSETS = np.tan(np.linspace(-math.pi / 2, math.pi / 2, 66)[1:-1])
_NARROWEST = 1e-10  # closer to a pole, rounding would decide


def around_resonances(genome: np.ndarray, goal: Filter, samples: Grid) -> Grid:
    found = poles(genome, goal)
    widths = np.maximum(-found.real, _NARROWEST * found.imag)
    hertz = np.sort((found.imag[:, None] + widths[:, None] * _OFFSETS).ravel())
    demands = (np.interp(hertz, samples.hertz, column, np.nan, np.nan) for column in samples[1:])
    return Grid(hertz, *demands).in_bands()


def poles(genome: np.ndarray, goal: Filter) -> np.ndarray:
    """In hertz, those above the real axis."""
    network, output = grown(genome)
    omega, identity = 2 * math.pi * goal.centre, np.eye(network.shape[1])
    nodal = goal.resistance * (network.sum(axis=2)[:, :, None] * identity - network)
    coils, capacitors = nodal[INDUCTOR] / omega, nodal[CAPACITOR] * omega
    resistors = np.diag(identity[INPUT] + identity[output])
    # With s = 1 + 1/μ, the matrix to invert is regular even where a node lacks a kind of part.
    terms = np.array([capacitors + resistors + coils, 2 * capacitors + resistors, capacitors])
    used = terms[0].diagonal() > 0
    used[GROUND] = False
    square, linear, constant = terms[:, used][:, :, used]
    companion = np.eye(2 * len(square), k=-len(square))
    companion[: len(square)] = -np.linalg.solve(square, np.hstack([linear, constant]))
    mu = np.linalg.eigvals(companion)
    return goal.centre * (1 + 1 / mu[mu.imag < 0].astype(complex))
