"""A comparison of some arms by one measure, whether of stored runs or of a notebook's."""

import math
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from cachetools import LRUCache

from engine.errors import InputError
from engine.settings import suggest
from evoweb.comparing.arms import Arm, ColumnReader, Row, Source, describe, is_subject_key
from evoweb.comparing.contests import Family, Judge
from evoweb.comparing.measures import (
    MEASURES,
    TO_SOLVE,
    Measure,
    default_measure,
    digits_to_tell_apart,
    meaning_for,
    measure_for,
    quantiles,
    values_by_measure,
)
from evoweb.experiments.keys import SECONDS, TABLE_KEY

MAX_KEPT = 24  # figures of one comparison


class Comparison:
    def __init__(self, arms: list[Arm], measure: str, read_columns: ColumnReader) -> None:
        if measure and measure not in MEASURES:
            raise InputError(f"there is no such measure. {suggest(measure, MEASURES)}", "measure")
        self.arms, self.read_columns = arms, read_columns
        self.runs: list[Row] = [run for arm in self.arms for run in arm.runs]
        self.counts = Counter(run.status for run in self.runs)
        self.values = values_by_measure(
            [run for arm in self.arms for run in arm.ended], read_columns
        )
        # Baselines stand beside the other arms. Alone, they are arms like any other.
        self.contenders = [arm for arm in arms if not arm.is_baseline] or arms
        self.baselines = [arm for arm in arms if arm.is_baseline and self.contenders is not arms]
        self.measure_name = measure or default_measure(self.contenders, self.values)
        self.judge = Judge(self.measure_name, self.values.get(self.measure_name, {}))
        self.measure = self.measure_of(arms)
        self._kept: LRUCache[object, Any] = LRUCache(MAX_KEPT)
        self._columns: dict[str, Counter[str]] = {}
        self._lock = threading.RLock()

    def once(self, key: object, make: Callable[[], Any]) -> Any:
        with self._lock:  # readers who ask at the same moment share the work
            if key not in self._kept:
                self._kept[key] = make()
            return self._kept[key]

    def measure_of(self, arms: list[Arm]) -> Measure:
        return replace(measure_for(self.measure_name, arms), digits=self._digits)

    @cached_property
    def _digits(self) -> int:
        """Enough to show which is ahead, of each problem's best two arms and its baseline."""
        medians = []
        for ranked, every in zip(self.rankings, self.alike.values(), strict=True):
            arms = ranked[:2] + [arm for arm in every if arm.is_baseline][:1]
            samples = filter(len, map(self.judge.sample, arms))
            medians.append({quantiles(sample, [0.5])[0] for sample in samples})
        return digits_to_tell_apart(medians)

    def contending(self, arms: list[Arm]) -> list[Arm]:
        return [arm for arm in arms if not (self.baselines and arm.is_baseline)]

    @cached_property
    def alike(self) -> dict[str, list[Arm]]:
        """By name, the arms whose results are on one problem or table, and in the same units."""
        by_subject: dict[str, dict[str, list[Arm]]] = {}
        for arm in self.arms:
            meanings = by_subject.setdefault(arm.subject, {})
            meaning = meaning_for(self.measure_name, arm) or next(iter(meanings), "")
            meanings.setdefault(meaning, []).append(arm)
        subjects = [next(iter(meanings.values()))[0] for meanings in by_subject.values()]
        keys = [key for key in differing(subjects) if is_subject_key(key)]
        named: dict[str, list[Arm]] = {}
        for meanings in by_subject.values():
            for meaning, arms in meanings.items():
                name = _subject_name(arms[0], keys) + f", {meaning}" * (len(meanings) > 1)
                named[f"{name} ({len(named) + 1})" if name in named else name] = arms
        return named

    @cached_property
    def has_no_rivals(self) -> bool:
        """Whether there are several arms, and no two that can be compared."""
        sizes = [len(self.contending(arms)) for arms in self.alike.values()]
        return len(self.contenders) > 1 and max(sizes) == 1

    @cached_property
    def groups(self) -> dict[str, list[Arm]]:
        """The arms that share a chart: those that are alike, or all if that leaves each alone."""
        scales = {self.measure_of(arms) for arms in self.alike.values()}
        is_one = len(self.alike) == 1 or (self.has_no_rivals and len(scales) == 1)
        return {"": self.arms} if is_one else self.alike

    @cached_property
    def rankings(self) -> list[list[Arm]]:
        """For each set of arms that are alike, those with results, best first."""
        return [self.judge.ranked(self.contending(arms)) for arms in self.alike.values()]

    @cached_property
    def in_order(self) -> list[Arm]:
        """Problem by problem: the best first, then arms without results, and baselines last."""
        return [
            arm
            for ranked, every in zip(self.rankings, self.alike.values(), strict=True)
            for arm in dict.fromkeys([*ranked, *self.contending(every), *every])
        ]

    @cached_property
    def tests(self) -> Family:
        return self.judge.within(self.rankings)

    @cached_property
    def baseline_tests(self) -> Family:
        """Corrected apart, so that adding a baseline changes nothing among the other arms."""
        pairs = [
            (arm, baseline)
            for ranked, every in zip(self.rankings, self.alike.values(), strict=True)
            for baseline in every
            if self.baselines and baseline.is_baseline and self.judge.scored(baseline)
            for arm in ranked
            if _stands_beside(baseline, arm)
        ]
        return self.judge.between(pairs, len(pairs))

    def replicates_needed(self, experiment: Source) -> int:
        """For each of its arms, if they are too few to tell from others or its baseline; else 0."""
        has_baseline = any(arm.experiment is experiment for arm in self.baselines)
        against_it = self.baseline_tests.replicates_needed if has_baseline else 0
        return max(self.tests.replicates_needed, against_it)

    @cached_property
    def some_solved(self) -> bool:
        return any(map(math.isfinite, self.values.get(TO_SOLVE, {}).values()))

    @cached_property
    def differing_keys(self) -> list[str]:
        """A baseline differs in nearly all, so those that tell the other arms apart come first."""
        return list(dict.fromkeys(differing(self.contenders) + differing(self.arms)))

    @cached_property
    def swept_keys(self) -> list[str]:
        """Those that every arm has, and that vary."""
        swept = [arm.values for arm in self.arms if not arm.is_baseline]
        shared = (key for key in swept[0] if all(key in arm for arm in swept)) if swept else ()
        return [key for key in shared if any(arm[key] != swept[0][key] for arm in swept)]

    def columns(self, group: str) -> Counter[str]:
        """How many have each history column, among a few dozen arms of the group."""
        if group not in self._columns:
            started = [arm.started[0] for arm in self.groups[group] if arm.started]
            histories = self.read_columns(started[:: len(started) // 50 + 1])
            names = (name for _, found in histories for name in found if name != SECONDS)
            self._columns[group] = Counter(names)
        return self._columns[group]


def _stands_beside(baseline: Arm, arm: Arm) -> bool:
    """A baseline holds the swept values that it shares with its arms, such as their budget."""
    same = all(arm.values.get(key) == value for key, value in baseline.values.items())
    return same and baseline.experiment is arm.experiment


def differing(arms: list[Arm]) -> list[str]:
    keys = {key: None for arm in arms for key in arm.settings}
    first = arms[0].settings if arms else {}
    return [key for key in keys if any(arm.settings.get(key) != first.get(key) for arm in arms)]


def _subject_name(arm: Arm, keys: list[str]) -> str:
    if TABLE_KEY in arm.settings:
        return arm.settings[TABLE_KEY]
    swept = {key: arm.settings[key] for key in keys if key in arm.values and key in arm.settings}
    swept.pop("problem.name", None)
    return ", ".join(filter(None, [arm.settings.get("problem.name"), describe(swept)])) or "table"
