"""From a file or a DataFrame to a Table."""

from pathlib import Path

import pandas as pd

from engine.data.table import Table


def read_table(source: str | Path | pd.DataFrame, target: str | None = None) -> Table:
    frame = source.copy() if isinstance(source, pd.DataFrame) else pd.read_csv(source)
    target = target or frame.columns[-1]
    for name in frame:
        if frame[name].dtype.kind in "if":
            labels = name == target and frame[name].dtype.kind == "i" and frame[name].nunique() < 21
            frame[name] = frame[name].astype("category" if labels else float)
        else:
            frame[name] = frame[name].astype("str").astype("category")
    return Table(frame, target)
