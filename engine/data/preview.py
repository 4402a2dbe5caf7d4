"""A table at a glance: each column's distribution, gaps and information about the target."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from engine.analysis.binning import rank_bins
from engine.analysis.information import information
from engine.data.table import Table
from engine.wording import readable

SAMPLE_CELLS = 2_000_000
BARS = 16
FIRST_ROWS = 8
GIVES_AWAY = 0.95  # of the target's entropy, or of its variance


def preview(table: Table) -> list[dict[str, Any]]:
    """One plain-JSON record for each column."""
    frame, random = table.frame, np.random.default_rng(0)
    size = min(len(frame), max(2000, SAMPLE_CELLS // frame.shape[1]))
    sample = frame.iloc[np.sort(random.choice(len(frame), size, replace=False))]
    target = _codes(sample[table.target])
    shuffled = random.permutation(target)
    records = []
    for name, column in frame.items():
        is_input = name != table.target and name not in table.set_aside
        share = _share_of_target(_codes(sample[name]), target, shuffled) if is_input else None
        explained = _shared_variance(sample[name], sample[table.target]) if is_input else 0
        records.append(
            {
                "name": name,
                "type": "category" if column.dtype == "category" else "number",
                "role": "input" if is_input else "target" if name == table.target else "set aside",
                "reason": table.set_aside.get(name),
                "missing": int(column.isna().sum()),
                "information": share,
                "gives_away_target": max(share or 0, explained) >= GIVES_AWAY,
                "first_rows": [_shown(cell) for cell in column.iloc[:FIRST_ROWS]],
                **(_labels(column) if column.dtype == "category" else _numbers(column)),
            }
        )
    return records


def _codes(column: pd.Series) -> np.ndarray:
    if column.dtype == "category":
        return column.cat.codes.to_numpy(np.int32) + 1
    return rank_bins(column.to_numpy(), int(np.clip(np.sqrt(len(column) / 5), 2, 10)))


def _share_of_target(codes: np.ndarray, target: np.ndarray, shuffled: np.ndarray) -> float:
    """I(X;Y) / H(Y), beyond what the column says about a shuffled target."""
    real, chance = (float(information(codes, y).sufficiency) for y in (target, shuffled))
    return max(0.0, (real - chance) / (1 - chance)) if chance < 1 - 1e-9 else 0.0


def _shared_variance(column: pd.Series, target: pd.Series) -> float:
    if column.dtype == "category" or target.dtype == "category" or column.count() < 10:
        return 0.0
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(column.corr(target) ** 2))


def _labels(column: pd.Series) -> dict[str, Any]:
    codes, labels = column.cat.codes.to_numpy(), column.cat.categories
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    commonest = np.argsort(-counts, kind="stable")[:BARS]
    bars = [{"label": _shown(labels[code]), "count": int(counts[code])} for code in commonest]
    return {"distinct": int(np.count_nonzero(counts)), "bars": bars}


def _numbers(column: pd.Series) -> dict[str, Any]:
    values = np.sort(column.dropna().to_numpy())
    if not len(values):
        return {"distinct": 0, "bars": []}
    low, high = float(values[0]), float(values[-1])
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct = len(starts)
    if distinct <= BARS:
        labels = [_shown(value) for value in values[starts]]
    else:
        steps = np.linspace(0, 1, BARS + 1)
        edges = np.maximum.accumulate(low * (1 - steps) + high * steps)  # high - low may overflow
        starts = np.append(0, np.searchsorted(values, edges[1:-1]))
        labels = [f"{readable(start, 4)} to {readable(end, 4)}" for start, end in pairwise(edges)]
    counts = np.diff(starts, append=len(values)).tolist()
    bars = [{"label": label, "count": count} for label, count in zip(labels, counts, strict=True)]
    median = float(values[len(values) // 2] / 2 + values[(len(values) - 1) // 2] / 2)
    return {"distinct": distinct, "bars": bars, "minimum": low, "median": median, "maximum": high}


def _shown(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    return readable(cell, 10) if isinstance(cell, float) else str(cell)[:80]
