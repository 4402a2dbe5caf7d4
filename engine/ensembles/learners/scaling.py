"""Numbers as standard scores, for the learners that compare or add up columns."""

from typing import NamedTuple

import numpy as np

FARTHEST = 1e6  # standard deviations; beyond this, squares would swamp everything else


class Scaling(NamedTuple):
    centre: np.ndarray  # 0 for a categorical column
    scale: np.ndarray  # 1 for a categorical or constant column

    def apply(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.clip((values - self.centre) / self.scale, -FARTHEST, FARTHEST)


def learn_scaling(values: np.ndarray, levels: np.ndarray) -> Scaling:
    centre, scale = np.zeros(len(levels)), np.ones(len(levels))
    for column in np.flatnonzero(levels == 0):
        known = values[~np.isnan(values[:, column]), column]
        if len(known):
            centre[column], scale[column] = mean_and_spread(known)
    return Scaling(centre, scale)


def mean_and_spread(numbers: np.ndarray) -> tuple[float, float]:
    """Computed within the range, so that extreme units do not overflow. A constant spreads 1."""
    low, span = numbers.min(), np.ptp(numbers)
    if span == 0:
        return low, 1.0
    shares = (numbers - low) / span
    return low + span * shares.mean(), span * shares.std()
