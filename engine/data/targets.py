"""Choosing the target, and whether it is classes or a quantity."""

from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.data.cells import Cells
from engine.data.columns import Values
from engine.data.labels import read_labels
from engine.data.limits import MAX_CLASSES
from engine.data.options import Ambiguous, quoted
from engine.data.table import Task
from engine.errors import InputError

MOST_NUMBERED_CLASSES = 20  # more whole numbers than this are taken for a quantity
MOST_OFFERED = 100


def default_target(columns: dict[str, Values], set_aside: dict[str, str], last: str) -> str:
    """The last column. If that cannot serve, no other is taken without asking."""

    def fault(name: str) -> str | None:
        values = columns[name]
        if isinstance(values, pd.Categorical) and len(values.categories) > MAX_CLASSES:
            return f"{len(values.categories):,} labels, and the limit is {MAX_CLASSES:,} classes"
        present = values[~pd.isna(values)]
        return None if len(present) and (present != present[0]).any() else "a single value"

    if not (cause := set_aside.get(last) or fault(last)):
        return last
    usable = (name for name in reversed(columns) if name not in set_aside and not fault(name))
    offered = list(islice(usable, MOST_OFFERED))
    if not offered:
        listed = "; ".join(f"{quoted(n)}: {why}" for n, why in list(set_aside.items())[:8])
        raise InputError(f"no column can be predicted ({listed}). Name one, or add rows.", "target")
    raise Ambiguous(
        f"The last column, {quoted(last)}, does not look like a target ({cause}).",
        "target",
        {name: _summary(columns[name]) for name in offered + ([] if fault(last) else [last])},
    )


def _summary(values: Values) -> str:
    return "numbers" if isinstance(values, np.ndarray) else f"{len(values.categories):,} labels"


def as_target(cells: Cells, name: str, values: Values, task: Task | None) -> Values:
    """`values` has no missing cell."""
    distinct = len(pd.unique(values))
    if distinct < 2:
        problem = f"is {quoted(values[0])} in every row" if distinct else "is empty"
        raise InputError(f"{quoted(name)} {problem}, so there is nothing to predict.", "target")
    if not isinstance(values, pd.Categorical):
        whole = not (values % 1).any() and np.abs(values).max() < 2**53
        few = distinct <= min(MOST_NUMBERED_CLASSES, max(2, len(values) / 2))
        if task == "regression" or (task is None and not (whole and few)):
            return values
        if task is None and distinct > 2:
            cells.notices.append(
                f"{quoted(name)} has {distinct} whole values, which are read as classes. "
                "If they are amounts, set the task to regression."
            )
        values = (
            pd.Categorical(values.astype(int)) if whole else read_labels(pa.chunked_array([values]))
        )
    if distinct > MAX_CLASSES:
        raise InputError(
            f"{quoted(name)} has {distinct:,} different values, and the limit is {MAX_CLASSES:,} "
            "classes. Choose another target, or regression if these are numbers.",
            "target",
        )
    return _with_native_labels(values.remove_unused_categories(), cells.columns[name].type)


def _with_native_labels(labels: pd.Categorical, stored: pa.DataType) -> pd.Categorical:
    if pa.types.is_boolean(stored):
        return labels.rename_categories(lambda label: label in ("true", 1))
    if pa.types.is_integer(stored):
        numbered = labels.rename_categories(int)
        return numbered.reorder_categories(sorted(numbered.categories))
    return labels
