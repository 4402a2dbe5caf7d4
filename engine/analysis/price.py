"""Price's equation: what happened in a step, and what was to be expected of it."""

import math

import numpy as np

from engine.kernels import kernel

TERMS = (
    "selection",
    "crossover",
    "mutation",
    "survival",
    "expected_selection",
    "drift",
    "learning",
)


@kernel
def price_terms(
    before: np.ndarray,
    parents: np.ndarray,
    crossed: np.ndarray,
    mutated: np.ndarray,
    learned: np.ndarray,
    survivors: np.ndarray,
    kept: int,
    chances: np.ndarray,
) -> np.ndarray:
    """The TERMS for each trait F. Trait arrays are (traits, individuals or candidates).

    change in mean F = Cov(k/k̄, F) + mean(x - mid) + mean(y - x) + mean(z - y) + Cov(s/s̄, z)

    k is half the parent slots that hold an individual; x, y, z are a candidate's F after
    crossover, mutation and learning; s is how often it survives. No term is a remainder.
    The first `kept` candidates were certain, and the others' parents were drawn by `chances`.
    """
    traits, size = before.shape
    count = len(parents)
    # Each weight is a share less its mean, so that a covariance is a weighted sum.
    realised, expected, surviving = np.zeros(size), np.zeros(size), np.zeros(count)
    for c in range(count):
        realised[parents[c, 0]] += 0.5
        realised[parents[c, 1]] += 0.5
    for c in range(kept):
        expected[parents[c, 0]] += 1
    for c in survivors:
        surviving[c] += 1
    for i in range(size):
        realised[i] = realised[i] / count - 1 / size
        expected[i] = (expected[i] + (count - kept) * chances[i]) / count - 1 / size
    for c in range(count):
        surviving[c] = surviving[c] / len(survivors) - 1 / count

    terms = np.empty((traits, 7))
    for t in range(traits):
        trait, centre = before[t], before[t, 0]  # any centre will do; a near one saves digits
        selection = foreseen = drift = crossover = mutation = learning = survival = 0.0
        for i in range(size):
            selection += realised[i] * (trait[i] - centre)
            foreseen += expected[i] * (trait[i] - centre)
            drift += (realised[i] - expected[i]) * (trait[i] - centre)
        for c in range(count):
            crossover += crossed[t, c] - (trait[parents[c, 0]] + trait[parents[c, 1]]) / 2
            mutation += mutated[t, c] - crossed[t, c]
            learning += learned[t, c] - mutated[t, c]
            survival += surviving[c] * (learned[t, c] - centre)
        terms[t, 0], terms[t, 1], terms[t, 2] = selection, crossover / count, mutation / count
        terms[t, 3], terms[t, 4], terms[t, 5] = survival, foreseen, drift
        terms[t, 6] = learning / count
    return terms


PREDICTIONS = (
    "covariance", "covariance_error", "bias", "bias_error", "change", "change_error",
    "phi_variance",
)  # fmt: skip


@kernel
def predicted_terms(
    trait: np.ndarray,
    chances: np.ndarray,
    mates: np.ndarray,
    rates: np.ndarray,
    children: np.ndarray,
) -> np.ndarray:
    """The PREDICTIONS, from probe matings of uniformly drawn `mates`.

    E[children's mean F] - mean F = Cov(φ, v) + (mean φ - mean F)

    `children` is (2, pairs): two independent estimates of each φ. `rates` is v.
    The mid-parent part of φ is known exactly, so only the rest, φ - mid, is sampled.
    """
    pairs = len(mates)
    mid_covariance = 0.0
    for i in range(len(trait)):
        mid_covariance += (chances[i] - 1 / len(trait)) * (trait[i] - trait[0])

    gains, mean_gain, mean_rate, first, second = np.empty(pairs), 0.0, 0.0, 0.0, 0.0
    for p in range(pairs):
        gains[p] = (children[0, p] + children[1, p] - trait[mates[p, 0]] - trait[mates[p, 1]]) / 2
        mean_gain += gains[p] / pairs
        mean_rate += rates[p] / pairs
        first += children[0, p] / pairs
        second += children[1, p] / pairs
    covariance = phi_variance = 0.0
    for p in range(pairs):
        covariance += (gains[p] - mean_gain) * (rates[p] - mean_rate) / (pairs - 1)
        phi_variance += (children[0, p] - first) * (children[1, p] - second) / (pairs - 1)
    covariance_spread = bias_spread = change_spread = 0.0
    for p in range(pairs):
        gain = gains[p] - mean_gain
        product = gain * (rates[p] - mean_rate) - covariance
        covariance_spread += product**2
        bias_spread += gain**2
        change_spread += (product + gain) ** 2

    terms, scale = np.empty(7), pairs * (pairs - 1)
    terms[0], terms[1] = mid_covariance + covariance, math.sqrt(covariance_spread / scale)
    terms[2], terms[3] = mean_gain, math.sqrt(bias_spread / scale)
    terms[4], terms[5] = terms[0] + terms[2], math.sqrt(change_spread / scale)
    terms[6] = phi_variance
    return terms
