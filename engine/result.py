"""A run's results, whether held in memory or read from the site's database."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.display import as_html, as_text
from engine.errors import InputError
from engine.process import Process
from engine.records import Record
from engine.replay import replay
from engine.runner import History, Runner, join_histories
from engine.spec import Spec, parse_spec

if TYPE_CHECKING:
    from pathlib import Path

    from engine.data.sources import Source
    from engine.data.table import Outline, Table
    from engine.models import Model


class NotKept(LookupError):
    """The step needs a replay, and this result cannot compute."""


@dataclass(repr=False)
class Result:
    settings: Spec
    summary: dict[str, Any]
    history: History
    seconds: np.ndarray  # computing time at each history row
    kept: Mapping[int, Record]  # empty for a method whose report describes every step
    report: Record = field(default_factory=dict)
    model_record: Record | None = None
    process: Process[Any] | None = None  # None on the site, where a request never computes
    table: Table | None = None  # the same
    rows_withheld: bool = False  # for a reader of the site who may not see the table

    def __repr__(self) -> str:
        return as_text(f"Result of {self.settings.method}", self.summary)

    def _repr_html_(self) -> str:
        return as_html(self.settings.title, self.summary, self.history)

    @cached_property
    def spec(self) -> dict[str, Any]:
        """The spec with every default filled in."""
        return self.settings.model_dump(mode="json")

    @property
    def repeatable_spec(self) -> dict[str, Any]:
        """The spec that repeats this run on any machine, even if the clock ended it."""
        if self.summary["stop_reason"] != "max_seconds":
            return self.spec
        return self.spec | {"max_seconds": None, self.settings.length_key: self.steps[-1]}

    @property
    def steps(self) -> range:
        counter = self.history[self.settings.step_name]
        return range(counter[0], counter[-1] + 1)

    def step_number(self, index: int) -> int:
        """A negative index counts from the end."""
        steps, name = self.steps, self.settings.step_name
        wanted = steps.stop + index if index < 0 else index
        if wanted not in steps:
            raise InputError(f"There is no {name} {index}: choose {steps[0]} to {steps[-1]}.")
        return int(wanted)

    def at(self, index: int) -> Any:
        """Any generation or round, kept or replayed. A negative index counts from the end."""
        wanted = self.step_number(index)
        return self.settings.view(wanted, self._record(wanted), self.report)

    @cached_property
    def model(self) -> Model:
        from engine.models import load_model

        if self.model_record is None:
            raise InputError("This run has no model: only a finished run on a table has one.")
        return load_model(self.model_record)

    def with_formula(self, number: int) -> Result:
        """This result with another formula of its front as the model. They count from 1."""
        from engine.programs.chosen_formula import chosen_model, chosen_report, chosen_summary

        return replace(
            self,
            summary=chosen_summary(self.summary, self.report, number),
            report=chosen_report(self.report, number),
            model_record=chosen_model(self.model, self.report, number).record(),
        )

    def predict(self, rows: Source, **options: Any) -> np.ndarray:
        """Labels as in the file, or numbers, for a DataFrame, a path, or rows as dicts."""
        return self.model.predict(rows, **options)

    def probabilities(self, rows: Source, **options: Any) -> np.ndarray | None:
        """(rows, classes) in the order of `model.classes`; None if the method has none."""
        return self.model.probabilities(rows, **options)

    def export(self, form: str) -> str:
        """The model as source code or data; for a circuit, "spice" gives its netlist."""
        if not (exports := self.report.get("exports")):
            return self.model.export(form)
        if form not in exports:
            raise InputError(f"this run has no such export. Choose from: {', '.join(exports)}.")
        return exports[form]

    def save(self, path: str | Path) -> None:
        """Write the model file, which `engine.load_model` and `evoweb predict` read."""
        self.model.save(path)

    def _record(self, index: int) -> Record:
        if not self.kept:
            return {}
        if index in self.kept:
            return self.kept[index]
        if self.process is None:
            raise NotKept(index)
        nearest = max((kept for kept in self.kept if kept < index), default=None)
        start = None if nearest is None else self.kept[nearest]
        return replay(self.process, start, index, self.history)[0]


def run(
    spec: dict[str, Any],
    table: Table | None = None,
    *,
    on_progress: Callable[[float], object] | None = None,
) -> Result:
    """Run a spec to its end in this process. `on_progress` hears the share done now and then."""
    runner = Runner(parse_spec(spec, None if table is None else _outline(table)), table)
    histories, seconds = [], []
    kept: dict[int, Record] = {}
    while not runner.stop_reason:
        part = runner.advance(0.2)
        histories.append(part.history)
        seconds.append(part.seconds)
        kept = {i: record for i, record in (kept | part.kept).items() if runner.keeps(i)}
        if on_progress:
            on_progress(runner.progress)
    outcome = runner.outcome()
    return Result(
        runner.spec,
        outcome.summary,
        join_histories(histories),
        np.concatenate(seconds),
        kept,
        outcome.report,
        outcome.model,
        runner.process,
        table,
    )


def _outline(table: Table) -> Outline:
    from engine.data.table import Table

    if not isinstance(table, Table):
        reason = "read it first, with engine.read_table(path or DataFrame, target=...)"
        raise InputError(f"{reason} (got a {type(table).__name__}).", "table")
    return table.outline
