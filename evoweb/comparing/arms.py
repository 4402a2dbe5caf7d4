"""The runs of a comparison, grouped into arms."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol
from uuid import UUID

from engine.runner import History
from engine.spec import METHODS
from evoweb.charts.drawing import shortened
from evoweb.experiments.keys import TABLE_KEY

ENDED = ("finished", "failed", "cancelled")
MAX_VALUE_LENGTH = 60


class Row(NamedTuple):
    """Of a run. Ten thousand model instances would take several times as long to make."""

    pk: int
    experiment_id: UUID
    arm: dict[str, Any]
    is_baseline: bool
    replicate: int
    seed: int
    status: str
    error: str
    step: int | None
    seconds: float
    revision: int
    summary: dict[str, Any]

    @property
    def has_ended(self) -> bool:
        return self.status in ENDED


class ColumnReader(Protocol):
    def __call__(
        self, runs: Sequence[Row], names: list[str] | None = None
    ) -> Iterator[tuple[Row, History]]:
        """Those of the history columns that each run has, SECONDS among them."""


class Source(Protocol):
    """What an arm asks of its experiment."""

    name: Any
    dataset: Any

    @property
    def has_test_table(self) -> bool: ...


@dataclass(eq=False)
class Arm:
    """Runs that differ only in their seeds."""

    experiment: Source
    alone: bool
    runs: list[Row] = field(default_factory=list)
    spec: dict[str, Any] = field(default_factory=dict)
    tables: object = None  # equal for equal training and test tables
    label: str = ""

    @property
    def id(self) -> int:
        return self.runs[0].pk

    @property
    def values(self) -> dict[str, Any]:
        return self.runs[0].arm

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(run.status for run in self.runs)

    @cached_property
    def started(self) -> list[Row]:
        return [run for run in self.runs if run.step is not None]

    @cached_property
    def ended(self) -> list[Row]:
        """With results. One that failed or was cancelled counts with the last that it stored."""
        return [run for run in self.started if run.has_ended]

    @property
    def step_name(self) -> str:
        return METHODS[self.spec["method"]].step_name

    @cached_property
    def subject(self) -> str:
        """Equal for arms that work on the same problem or table."""
        return json.dumps([self.tables, self.spec.get("problem")], default=str, sort_keys=True)

    @property
    def is_baseline(self) -> bool:
        return self.runs[0].is_baseline

    def stated(self, key: str) -> Any:
        """What its runs' summaries agree on, such as the task. None until one has started."""
        return self.started[0].summary.get(key) if self.started else None

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The spec by dotted key, with the table's name and without the seed."""
        name = self.values.get(TABLE_KEY) or self.experiment.dataset
        table = {TABLE_KEY: str(name)} if name else {}
        return table | {key: value for key, value in flat(self.spec) if key != "seed"}


def is_subject_key(key: str) -> bool:
    return key.partition(".")[0] in (TABLE_KEY, "problem")


def as_text(value: Any) -> str:
    return shortened(_worded(value).encode(errors="replace").decode(), MAX_VALUE_LENGTH)


def _worded(value: Any) -> str:
    """A choice with settings reads as "tournament (size 4)"."""
    if isinstance(value, dict) and isinstance(name := value.get("name"), str):
        others = [f"{key} {_worded(each)}" for key, each in value.items() if key != "name"]
        return f"{name} ({', '.join(others)})" if others else name
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def describe(values: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {as_text(value)}" for key, value in values.items())


def flat(within: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in within.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
