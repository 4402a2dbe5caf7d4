"""From one spec, a sweep and a number of replicates to the runs of an experiment."""

import json
import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from engine.data.table import Outline
from engine.errors import InputError
from engine.spec import MAX_SEED, Spec, draw_seed, parse_spec
from evoweb import memory_budget
from evoweb.experiments.arms import MAX_RUNS, Sweep, Values, arms_of, check_count
from evoweb.experiments.baselines import baseline_arms, shared_values
from evoweb.experiments.definitions import Arm, Definition, Keys, editable_keys
from evoweb.experiments.keys import TABLE_KEY

MAX_SPEC_BYTES = 500 * 2**20  # of all the runs together; a pasted problem can be large
ARMS_TO_ESTIMATE = 25


@dataclass(frozen=True)
class PlannedRun:
    arm: Values
    replicate: int
    spec: dict[str, Any]  # filled in
    is_baseline: bool = False


@dataclass
class Plan:
    spec: dict[str, Any]
    table: Outline | None
    sweep: Sweep
    replicates: int
    sample: int | None = None
    tables: dict[str, Outline] = field(default_factory=dict)  # by name, in a sweep over tables
    baseline: bool = False
    per_arm: list[Keys] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not isinstance(self.spec, dict):
            raise InputError('write it as keys and values, such as {"method": "ga"}.', "spec")
        if not 1 <= self.replicates <= MAX_RUNS:
            raise InputError(f"should be from 1 to {MAX_RUNS:,}.", "replicates")
        if self.sample and "seed" in self.sweep:
            raise InputError("a random sample is drawn from the seed, so it stays.", "sweep.seed")
        self.spec = {"seed": draw_seed()} | self.spec

    @cached_property
    def arms(self) -> list[Values]:
        arms = arms_of(self._definition.sweep, self.sample, self.spec["seed"], self._accepts)
        check_count(len(arms) * self.replicates)
        if self.per_arm and len(self.per_arm) != len(arms):
            reason = f"these settings are for {len(self.per_arm):,} arms, not {len(arms):,}."
            raise InputError(reason, "per_arm")
        return self._definition.named(arms)

    @property
    def count(self) -> int:
        """Of runs, with the baseline's."""
        climbers = {repr(shared_values(arm)) for arm in self.arms} if self.baseline else ()
        return (len(self.arms) + len(climbers)) * self.replicates

    def runs(self) -> list[PlannedRun]:
        """Every arm is checked first. Replicate r of each arm has the same seed: they pair up."""
        filled: list[Arm] = []
        for place, arm in enumerate(self.arms):
            filled.append((arm, self._settings(place).model_dump(mode="json")))
            check_size(filled[-1][1], len(self.arms) * self.replicates)
            if self.per_arm and self.per_arm[place].keys() - set(editable_keys(filled[-1][1])):
                reason = "an arm's own keys are its length, its stopping rules and its schemas."
                raise InputError(reason, "per_arm")
        climbers, numbers = baseline_arms(filled) if self.baseline else [], range(self.replicates)
        return replicated(filled, numbers) + replicated(climbers, numbers, is_baseline=True)

    def seconds_a_run(self) -> float:
        """From a few of the arms, so that a form can ask at every keystroke."""
        few: Sequence[int] = range(len(self.arms))
        if len(few) > ARMS_TO_ESTIMATE:
            few = [few[-1], *random.Random(0).sample(few, ARMS_TO_ESTIMATE)]
        return statistics.fmean(map(self._seconds, few))

    @cached_property
    def _definition(self) -> Definition:
        sweep = self.sweep | ({TABLE_KEY: list(self.tables)} if self.tables else {})
        return Definition(self.spec, sweep, per_arm=self.per_arm)

    def _seconds(self, place: int) -> float:
        settings, table = self._settings(place), self._table(self.arms[place])
        return min(settings.estimate_seconds(table), settings.max_seconds or math.inf)

    def _table(self, arm: Values) -> Outline | None:
        return self.tables[arm[TABLE_KEY]] if self.tables else self.table

    def _settings(self, place: int) -> Spec:
        arm = self.arms[place]
        try:
            return parse_spec(self._definition.arm_spec(place, arm), self._table(arm))
        except InputError as error:
            if not arm:
                raise
            raise InputError(f"{error.reason} (In the arm {describe(arm)}.)", error.field) from None

    def _accepts(self, arm: Values) -> bool:
        try:
            parse_spec(replace(self._definition, per_arm=[]).arm_spec(0, arm), self._table(arm))
        except InputError:
            return False
        return True


def replicated(arms: list[Arm], replicates: range, is_baseline: bool = False) -> list[PlannedRun]:
    """Replicates are the outer loop: a batch that is half done has compared every arm."""
    return [
        PlannedRun(arm, number, filled | {"seed": _seed(filled, number)}, is_baseline)
        for number in replicates
        for arm, filled in arms
    ]


def _seed(first: Keys, replicate: int) -> int:
    return (first["seed"] + replicate) % (MAX_SEED + 1)


def check_size(filled: dict[str, Any], runs: int) -> None:
    if (size := len(json.dumps(filled)) * runs) > MAX_SPEC_BYTES:
        raise InputError(f"this spec is too large to store {runs:,} times.", "spec")
    memory_budget.require(4 * size)


def describe(arm: dict[str, Any]) -> str:
    return ", ".join(f"{key[:60]} = {json.dumps(value)[:60]}" for key, value in arm.items())
