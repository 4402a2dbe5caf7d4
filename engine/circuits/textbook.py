"""The designs that an engineer would look up for a goal. The search never sees them."""

import math
from typing import NamedTuple

import numpy as np

from engine.circuits.goals import STOP, BandPass, Filter


class Design(NamedTuple):
    order: int
    parts: int  # of its ladder between equal resistors
    volts: np.ndarray


def butterworth(goal: Filter, hertz: np.ndarray) -> Design:
    """1 / sqrt(1 + (Ω / cut-off)^2n) of the least order, with its slack shared by both bands."""
    ripple, rejection = _log_epsilon(1 - goal.pass_tolerance), _log_epsilon(goal.stop_tolerance)
    transition = math.log(_stop_edge(goal))
    order = math.ceil((rejection - ripple) / transition)
    cut_off = (transition - (ripple + rejection) / order) / 2
    with np.errstate(divide="ignore"):
        exponent = 2 * order * (np.log(goal.normalised(hertz)) - cut_off)
    return Design(order, _parts(goal, order), np.exp(-np.logaddexp(0, exponent) / 2))


def elliptic(goal: Filter, hertz: np.ndarray) -> Design:
    """Of the least odd order, since an even one needs unequal resistors."""
    from scipy import signal

    decibels = [-20 * math.log10(volts) for volts in (1 - goal.pass_tolerance, goal.stop_tolerance)]
    order = int(signal.ellipord(1, _stop_edge(goal), *decibels, analog=True)[0]) | 1
    response = signal.freqs_zpk(*signal.ellipap(order, *decibels), goal.normalised(hertz))[1]
    return Design(order, _parts(goal, order + order // 2), np.abs(response))


def _log_epsilon(volts: float) -> float:
    return math.log(1 / volts**2 - 1) / 2


def _stop_edge(goal: Filter) -> float:
    samples = goal.samples()
    return float(goal.normalised(samples.hertz[samples.wanted == STOP]).min())


def _parts(goal: Filter, low_pass_parts: int) -> int:
    """For a band, each part of the low-pass ladder becomes a resonant pair."""
    return low_pass_parts * (2 if isinstance(goal, BandPass) else 1)
