"""Without a header, columns go by position, so one too few or too many would shift the others."""

import numpy as np
import pandas as pd

from engine.data.cells import default_name
from engine.data.columns import Values
from engine.data.numbers import NumberReader
from engine.errors import InputError
from engine.wording import counted

Profile = dict[str, list[float] | None]  # a column's mean and deviation, or None for labels
SAMPLE = 200
MISFIT = 10.0  # the most that one column costs: words for numbers, or numbers far out of range


def profile(columns: dict[str, Values]) -> Profile:
    def moments(values: Values) -> list[float] | None:
        if isinstance(values, pd.Categorical):
            return None
        with np.errstate(all="ignore"):
            sample = pd.Series(values[:: 1 + len(values) // 5000])
            return np.nan_to_num([sample.mean(), sample.std()]).tolist()

    return {name: moments(values) for name, values in columns.items()}


def check_positions(numbers: NumberReader) -> None:
    """Columns may be absent from the end, or added there, if the values show that it is the end."""
    cells, training = numbers.cells, numbers.training.layout
    if "profile" not in training or cells.layout.get("header") != 0:
        return
    width, trained = int(str(cells.layout["width"])), training["width"]
    if width == trained:
        return

    def misfit(own: int, then: int) -> float:
        if default_name(own) not in cells.columns:
            return 0.0
        read, known = numbers.read(default_name(own)), training["profile"].get(default_name(then))
        values = read.values[:SAMPLE][~np.isnan(read.values[:SAMPLE])]
        if known is None or not len(values):
            is_text = read.text[:SAMPLE].sum() > len(values)
            return MISFIT * (is_text if known else len(values) > 0)
        spread = known[1] or 1.0
        distance = np.minimum(((values - known[0]) / spread) ** 2 / 2, MISFIT).mean()
        return float(distance + np.log(spread / (values.std() or spread)))

    # Moving the gap from the end to an earlier place shifts every column after that place.
    shared = min(width, trained)
    shifted = [misfit(width - back, trained - back) for back in range(1, shared + 1)]
    in_place = [misfit(shared - back, shared - back) for back in range(1, shared + 1)]
    if np.cumsum(np.subtract(in_place, shifted)).max() > 0.1:
        raise InputError(
            f"The file has {counted(width, 'column')}, and the model learned from a file with "
            f"{trained}. Without a header, columns go by position: keep each one in its place, "
            "and leave blank those that you do not have."
        )
