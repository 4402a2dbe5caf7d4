"""The range of each number in training, by which a wrong unit is noticed at prediction."""

import numpy as np

from engine.data.encoding import Columns, Encoding
from engine.wording import counted, readable


def ranges_of(values: np.ndarray) -> np.ndarray:
    """(2, columns): the least and the greatest."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def far_outside(ranges: np.ndarray, encoding: Encoding, given: Columns) -> list[str]:
    """A notice for each column that has a value further from its range than that is wide."""
    notices = []
    for (name, categories), (low, high) in zip(
        encoding.columns.items(), ranges.T.tolist(), strict=True
    ):
        values, width = given.values[name], high - low
        far = values[(values < low - width) | (values > high + width)]
        if categories is None and len(far):
            notices.append(
                f"Column {name!r} ran from {readable(low)} to {readable(high)} in training, but "
                f"is far outside that in {counted(len(far), 'row')}, such as {readable(far[0])}. "
                "Check its unit."
            )
    return notices
