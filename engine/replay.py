"""Recomputes steps that were not kept, and checks them against the stored history."""

from typing import Any

import numpy as np

from engine.process import Process
from engine.records import Record
from engine.runner import History, as_columns


class ReplayMismatch(RuntimeError):
    """This version of the code does not repeat the stored run."""


def replay(
    process: Process[Any], start: Record | None, until: int, stored: History
) -> tuple[Record, History]:
    """Step from a kept record (or from the very beginning) to step `until`.

    Gives that step's record, and the history of the steps taken. `process` may measure more than
    the stored run did, which is how a schema is added afterwards.
    """
    if start is None:
        state, row = process.start()
        rows = [row]
    else:
        state, rows = process.load(start), []
    while state.index < until:
        state, row = process.step(state)
        rows.append(row)
    history = as_columns(process.columns, rows)
    _compare(history, stored, counter=process.columns[0])
    return process.keep(state) or {}, history


def _compare(replayed: History, stored: History, counter: str) -> None:
    rows = np.searchsorted(stored[counter], replayed[counter])
    for name in [name for name in replayed if name in stored]:
        then = stored[name][rows]
        agrees = np.isnan(then) | np.isclose(replayed[name], then, rtol=1e-9, atol=1e-12)
        if not agrees.all():
            where = replayed[counter][np.argmin(agrees)]
            raise ReplayMismatch(f"Replay disagrees with the stored {name} at {counter} {where}.")
