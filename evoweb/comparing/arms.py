"""The runs of a comparison, grouped into arms. Only their small columns are loaded."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q

from engine.spec import METHODS
from evoweb.charts.drawing import shortened
from evoweb.experiments.models import TABLE_KEY, Experiment, Run
from evoweb.jobs.models import Status

ENDED = (Status.FINISHED.value, Status.FAILED.value, Status.CANCELLED.value)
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


@dataclass(frozen=True)
class Chosen:
    """What a reader asked to compare, once it is known that they may see it."""

    whole: tuple[Experiment, ...] = ()
    arms: tuple[Run, ...] = ()  # each stands for the arm that it is in
    runs: tuple[Run, ...] = ()  # each stands alone

    @property
    def experiments(self) -> dict[UUID, Experiment]:
        partly = [run.experiment for run in (*self.arms, *self.runs)]
        return {experiment.pk: experiment for experiment in (*self.whole, *partly)}


@dataclass(eq=False)
class Arm:
    """Runs that differ only in their seeds."""

    experiment: Experiment
    alone: bool
    runs: list[Row] = field(default_factory=list)
    spec: dict[str, Any] = field(default_factory=dict)
    table: UUID | None = None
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
        test = self.experiment.test_dataset_id
        return json.dumps([self.table, test, self.spec.get("problem")], default=str, sort_keys=True)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The spec by dotted key, with the table's name and without the seed."""
        name = self.values.get(TABLE_KEY) or self.experiment.dataset
        table = {TABLE_KEY: str(name)} if name else {}
        return table | {key: value for key, value in _flat(self.spec) if key != "seed"}


def load_arms(chosen: Chosen) -> list[Arm]:
    experiments, whole = chosen.experiments, {experiment.pk for experiment in chosen.whole}
    wanted = {_key(run) for run in chosen.arms}
    alone = {run.pk for run in chosen.runs}
    among = Q(experiment__in=whole | {run.experiment_id for run in chosen.arms}) | Q(pk__in=alone)
    arms: dict[object, Arm] = {}
    for row in map(Row._make, Run.objects.filter(among).values_list(*Row._fields)):
        experiment, key = experiments[row.experiment_id], _key(row)
        if row.experiment_id in whole or key in wanted:
            arms.setdefault(key, Arm(experiment, alone=False)).runs.append(row)
        elif row.pk in alone:
            arms[row.pk] = Arm(experiment, alone=True, runs=[row])
    by_id = {arm.id: arm for arm in arms.values()}
    for pk, spec, table in Run.objects.filter(pk__in=by_id).values_list("pk", "spec", "dataset"):
        by_id[pk].spec, by_id[pk].table = spec, table or by_id[pk].experiment.dataset_id
    found = [arm for arm in arms.values() if arm.spec]  # the others have just been deleted
    _label(found, several=len(experiments) > 1)
    return found


def as_text(value: Any) -> str:
    if isinstance(value, dict) and list(value) == ["name"]:
        value = value["name"]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shortened(text.encode(errors="replace").decode(), MAX_VALUE_LENGTH)


def describe(values: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {as_text(value)}" for key, value in values.items())


def _key(run: Row | Run) -> tuple[UUID, bool, str]:
    return run.experiment_id, run.is_baseline, repr(run.arm)


def _label(arms: list[Arm], several: bool) -> None:
    seen: Counter[str] = Counter()
    for arm in arms:
        own = "hill climbing" if arm.runs[0].is_baseline else describe(arm.values)
        name = shortened(arm.experiment.name, MAX_VALUE_LENGTH) if several or not own else ""
        seed = f"seed {arm.runs[0].seed}" if arm.alone else ""
        label = ", ".join(filter(None, [name, own, seed]))
        seen[label] += 1
        arm.label = label if seen[label] == 1 else f"{label} ({seen[label]})"


def _flat(within: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in within.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
