"""Drives a process in slices, so that pausing, extending and crash recovery are one mechanism."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.kernels import computing_time
from engine.process import Epilogue
from engine.records import Record, array_bytes, json_safe
from engine.spec import Spec

if TYPE_CHECKING:
    from engine.data.table import Table

History = dict[str, np.ndarray]

CANCELLED = "cancelled"  # the stop reason of a run that its owner cut short
MAX_KEPT_STEPS = 200
MAX_KEPT_BYTES = 64 * 2**20  # unpacked
# Replaying so few steps takes a moment, so those between are kept only while all are this small.
QUICK_STRIDE, MAX_DENSELY_KEPT_BYTES = 4, 12 * 2**20
_CLOCK_INTERVAL = 0.001  # reading processor time is a system call: too slow for every small step


@dataclass(frozen=True)
class Slice:
    """What one call of `Runner.advance` added."""

    history: History  # may have no rows, if the run was already at its end
    seconds: np.ndarray  # computing time at each row; apart, so that histories repeat exactly
    kept: dict[int, Record]  # includes the latest step


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any]
    report: Record
    model: Record | None


class Runner:
    """Kept steps are the first, the latest, and the multiples of `stride`.

    The stride doubles as the run grows, so whoever stores slices drops the others by `keeps`.
    """

    # To repeat a run on a machine of any speed: its last step, and why it ended there.
    # This takes the place of the clock.
    ending: tuple[int, str] | None = None

    def __init__(self, spec: Spec, table: Table | None, checkpoint: Record | None = None) -> None:
        began = computing_time()
        self.spec = spec
        self.process = spec.bind(table)
        self.state: Any = self.process.load(checkpoint["state"]) if checkpoint else None
        self.seconds: float = checkpoint["seconds"] if checkpoint else computing_time() - began
        self.stride: int = checkpoint["stride"] if checkpoint else 1
        self.capacity: int = checkpoint["capacity"] if checkpoint else MAX_KEPT_STEPS
        saved = checkpoint or {}
        self.kept_bytes: int = saved.get("kept_bytes", 0)  # of one step
        self.epilogue = self.process.epilogue(saved.get("epilogue"))
        self.epilogue_seconds: float = saved.get("epilogue_seconds", 0.0)  # not in `seconds`

    @property
    def index(self) -> int:
        return self.state.index

    @property
    def stop_reason(self) -> str | None:
        """None until the epilogue is over too. A cancelled run has none."""
        reason = self._limit_reached
        if reason in (None, CANCELLED) or self._epilogue_is_done:
            return reason
        return "max_seconds" if self.seconds + self.epilogue_seconds >= self._budget else None

    @property
    def seconds_left(self) -> float | None:
        """Of `max_seconds`. None if there is no such limit, or the run has ended."""
        if self._budget == math.inf or self.stop_reason:
            return None
        in_epilogue = self._limit_reached is not None
        return self._budget - self.seconds - self.epilogue_seconds * in_epilogue

    @property
    def _epilogue_is_done(self) -> bool:
        return self.epilogue.runs_done == self.epilogue.runs

    @property
    def _budget(self) -> float:
        return math.inf if self.ending else self.spec.max_seconds or math.inf

    @property
    def _budget_for_steps(self) -> float:
        """Each run of the epilogue needs as much again, and one more share is left for scoring."""
        return self._budget / (self.epilogue.runs + 2) if self.epilogue.runs else self._budget

    @property
    def _limit_reached(self) -> str | None:
        if self.state is None:
            return None
        if self.ending:
            last_step, reason = self.ending
            reached = reason if self.index >= last_step else None
            return (
                CANCELLED
                if reached == CANCELLED
                else self.process.stop_reason(self.state) or reached
            )
        out_of_time = self.seconds >= self._budget_for_steps
        return self.process.stop_reason(self.state) or ("max_seconds" if out_of_time else None)

    @property
    def progress(self) -> float:
        by_time = self.seconds / self._budget_for_steps
        if self._limit_reached not in (None, CANCELLED):
            runs_done = self.epilogue.runs if self.stop_reason else self.epilogue.runs_done
            return (1 + runs_done) / (1 + self.epilogue.runs)
        return max(self.process.progress(self.state), by_time) / (1 + self.epilogue.runs)

    def keeps(self, index: int) -> bool:
        return index % self.stride == 0 or index == self.index

    def advance(self, wall_seconds: float) -> Slice:
        """Step until the run ends or the time is up; at least once, unless it has ended."""
        deadline, next_reading = time.monotonic() + wall_seconds, 0.0
        origin, process = computing_time() - self.seconds, self.process
        rows: list[np.ndarray] = []
        kept: dict[int, Record] = {}
        seconds = {0: self.seconds}  # by the number of rows
        while not self._limit_reached:
            self.state, row = process.start() if self.state is None else process.step(self.state)
            rows.append(row)
            self._keep(kept)
            if (now := time.monotonic()) >= next_reading:
                seconds[len(rows)] = self.seconds = computing_time() - origin
                next_reading = now + _CLOCK_INTERVAL
                if now >= deadline:
                    break
        if len(rows) not in seconds:
            seconds[len(rows)] = self.seconds = computing_time() - origin
        if rows and self.index not in kept and (latest := process.keep(self.state)):
            kept[self.index] = latest
        if rows:
            self._reset_epilogue()
        self._advance_epilogue(deadline, at_least_once=not rows)
        at_each_row = np.interp(np.arange(len(rows)) + 1, list(seconds), list(seconds.values()))
        return Slice(as_columns(process.columns, rows), at_each_row, kept)

    def _reset_epilogue(self) -> None:
        """After a step: an extended run's is out of date."""
        self.epilogue, self.epilogue_seconds = self.process.epilogue(None), 0.0

    def _advance_epilogue(self, deadline: float, at_least_once: bool = False) -> None:
        if self.stop_reason or not self._limit_reached:
            return
        origin, limit = computing_time() - self.epilogue_seconds, self._epilogue_length()
        while not self.stop_reason and (at_least_once or time.monotonic() < deadline):
            self.epilogue.step(limit)
            self.epilogue_seconds, at_least_once = computing_time() - origin, False

    def _epilogue_length(self) -> float:
        """The same for each of its runs: the steps that this run took, or had time for."""
        if not self.process.stop_reason(self.state):
            return self.index
        affordable = (self.index + 1) * self._budget_for_steps / max(self.seconds, 1e-9)
        return max(self.index, affordable - 1)

    def _keep(self, kept: dict[int, Record]) -> None:
        index = self.state.index
        if index % self.stride or (record := self.process.keep(self.state)) is None:
            return
        kept[index] = record
        if index & (index - 1) == 0:  # sizes change slowly: weigh at 0, 1, 2, 4, 8...
            self.kept_bytes = array_bytes(record)
            self.capacity = max(2, min(self.capacity, MAX_KEPT_BYTES // max(self.kept_bytes, 1)))
        while self._keeps_too_many():
            self.stride *= 2
            for dropped in [each for each in kept if each % self.stride]:
                del kept[dropped]

    def _keeps_too_many(self) -> bool:
        count = self.index / self.stride
        is_dense = self.stride < QUICK_STRIDE and count > 2
        return count > self.capacity or (
            is_dense and count * self.kept_bytes > MAX_DENSELY_KEPT_BYTES
        )

    def checkpoint(self) -> Record:
        return {
            "state": self.process.save(self.state),
            "seconds": self.seconds,
            "stride": self.stride,
            "capacity": self.capacity,
            "kept_bytes": self.kept_bytes,
            "epilogue": self.epilogue.save(),
            "epilogue_seconds": self.epilogue_seconds,
        }

    def outcome(self, cut_short: str | None = None) -> Outcome:
        """The results so far; with the end-of-run work and the model once the run has ended."""
        reason = cut_short or self.stop_reason
        state = self.process.finish(self.state) if reason else self.state
        summary = {"stop_reason": reason, self.spec.step_name: self.index}
        has_epilogue = self.stop_reason not in (None, CANCELLED) and self._epilogue_is_done
        epilogue = self.epilogue if has_epilogue else Epilogue()
        return Outcome(
            json_safe(summary | self.process.summary(state) | epilogue.summary()),
            self.process.report(state) | epilogue.report(),
            self.process.model(state) if reason else None,
        )


def as_columns(names: list[str], rows: list[np.ndarray]) -> History:
    table = np.array(rows, np.float64).reshape(len(rows), len(names))
    columns = dict(zip(names, table.T.copy(), strict=True))
    for counter in columns.keys() & {"generation", "round", "evaluations"}:
        columns[counter] = columns[counter].astype(np.int64)
    return columns


def join_histories(parts: list[History]) -> History:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
