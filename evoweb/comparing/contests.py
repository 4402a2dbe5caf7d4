"""Which arms are tested against which, and by the test that suits their design."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.analysis import significance
from engine.analysis.significance import ALPHA, Difference
from engine.spec import SHUFFLES, Spec
from evoweb.comparing.arms import Arm, Row, is_subject_key
from evoweb.comparing.measures import TO_SOLVE, Measure, budget_of, measure_for, quantiles

MOST_ARMS_IN_ALL_PAIRS = 12  # among more, only the leader meets each of the others
MOST_CONTESTS = 200
RESPLIT_MEASURES = ("test_error", "test_r2")


@dataclass
class Contest:
    first: Arm  # the one that ranks higher, or that meets a baseline
    second: Arm
    measure: Measure
    paired: bool
    sizes: tuple[int, int]  # of runs
    difference: Difference
    adjusted_p: float = 1.0
    folds: int = 0  # of each run, where the test is on folds
    # For a rank test, the shares of pairs of runs in which the first is lower, and higher.
    shares: tuple[float, float] | None = None
    budget: float = math.inf  # of evaluations, if runs that solved later count as unsolved

    @property
    def is_decided(self) -> bool:
        return self.adjusted_p < ALPHA

    @property
    def winner(self) -> Arm | None:
        if not self.is_decided:
            return None
        effect = self.difference.effect
        is_lower = (self.difference.estimate if math.isnan(effect) else effect) < 0
        return self.first if is_lower == self.measure.lower_is_better else self.second

    @property
    def sample(self) -> str:
        n, m = self.sizes
        runs = f"{n:,} pair{'s' * (n != 1)}" if self.paired else f"{n:,} and {m:,} runs"
        if self.budget < math.inf:
            return f"{runs}, within the {self.budget:,.0f} evaluations that both had"
        return f"{runs} × {self.folds} folds" if self.folds else runs


@dataclass
class Family:
    """Contests that share Holm's correction."""

    contests: list[Contest]
    size: int  # it counts the pairs left out too, because the results chose who was tested

    @property
    def has_too_few_runs(self) -> bool:
        """Whether no outcome at all could have shown a difference."""
        least = [contest.difference.least_p for contest in self.contests]
        return bool(least) and min(least) * self.size >= ALPHA

    @property
    def replicates_needed(self) -> int:
        """For each arm, if there are too few runs. Otherwise 0."""
        if not self.has_too_few_runs:
            return 0
        lack_a_spread = all(not each.shares and min(each.sizes) == 1 for each in self.contests)
        return 2 if lack_a_spread else significance.pairs_needed(self.size)


def replicates_needed(arms: list[dict[str, Any]], settings: Spec, has_test: bool) -> int:
    """The fewest with which a sweep of these arms, not yet run, can show a difference."""
    subjects = Counter(repr([arm[key] for key in arm if is_subject_key(key)]) for arm in arms)
    family = sum(math.comb(count, 2) for count in subjects.values())
    if not family:
        return 1
    spec = settings.model_dump(mode="json", exclude=settings.unused_keys())
    if _test_to_train(spec, has_test):  # a t-test, which only needs a spread
        return 1 if spec["validation"]["name"] == "cv" else 2
    return significance.pairs_needed(family)


@dataclass
class Judge:
    measure: str
    values: dict[int, float]  # by run

    def scored(self, arm: Arm) -> list[Row]:
        return [run for run in arm.ended if run.pk in self.values]

    def sample(self, arm: Arm) -> np.ndarray:
        return self._values_of(self.scored(arm))

    def ranked(self, arms: list[Arm]) -> list[Arm]:
        """Those with results, best first: by their median, then the share solved, then the mean."""
        places = self.places(arms)
        return sorted(places, key=places.__getitem__)

    def places(self, arms: list[Arm]) -> dict[Arm, list[float]]:
        """For those with results: lower for a better arm, and equal for arms that tie."""
        sign = 1 if measure_for(self.measure, arms).lower_is_better else -1

        def place(own: np.ndarray) -> list[float]:
            solved = np.isfinite(own)
            median, mean = quantiles(own, [0.5])[0], own[solved].mean() if solved.any() else 0
            return [float(f"{each:.12g}") for each in (sign * median, -solved.mean(), sign * mean)]

        return {arm: place(sample) for arm in arms if len(sample := self.sample(arm))}

    def within(self, groups: list[list[Arm]]) -> Family:
        """The arms of each ranked group against one another."""
        share = max(1, MOST_CONTESTS // max(1, len(groups)))
        pairs = (pair for group in groups for pair in _pairs(group, share))
        return self.between(pairs, sum(math.comb(len(group), 2) for group in groups))

    def between(self, pairs: Iterable[tuple[Arm, Arm]], size: int) -> Family:
        held = [self._contest(*pair) for pair in itertools.islice(pairs, MOST_CONTESTS)]
        adjusted = significance.holm(np.array([each.difference.p for each in held]), size)
        level = significance.holm_level(adjusted, size)
        for contest, p in zip(held, adjusted.tolist(), strict=True):
            contest.adjusted_p, contest.difference = p, replace(contest.difference, alpha=level)
        return Family(held, size)

    def _values_of(self, runs: list[Row]) -> np.ndarray:
        return np.array([self.values[run.pk] for run in runs], float)

    def _contest(self, first: Arm, second: Arm) -> Contest:
        ours, theirs = self.scored(first), self.scored(second)
        ratios = self._ratio(first), self._ratio(second)
        same_splits = all(ratios) and _splitting(first) == _splitting(second)
        by_split = same_splits and _repeats_no_split(first) and _repeats_no_split(second)
        if paired := _paired_up(first, second, ours, theirs, _split_of if by_split else _seed_of):
            ours, theirs = paired
        if not all(ratios):
            return self._by_ranks(first, second, ours, theirs, bool(paired))
        both, sizes = (first, second, measure_for(self.measure, [first])), (len(ours), len(theirs))
        by_fold = all(map(_fold_errors, ours + theirs))
        a, b = (self._splits(runs, by_fold) for runs in (ours, theirs))
        if paired and same_splits and len(a) == len(b):
            found = significance.corrected_t(a, b, ratios[0])
            return Contest(*both, True, sizes, found, folds=by_fold * len(a) // len(ours))
        return Contest(*both, False, sizes, significance.corrected_welch(a, b, ratios))

    def _by_ranks(
        self, first: Arm, second: Arm, ours: list[Row], theirs: list[Row], paired: bool
    ) -> Contest:
        """Beyond the smaller budget, nothing says which arm would have solved the problem first."""
        a, b, budget = self._values_of(ours), self._values_of(theirs), math.inf
        if self.measure == TO_SOLVE:
            budget = min(budget_of(runs, self.values) for runs in (ours, theirs))
        cuts_a_run = any((np.isfinite(own) & (own > budget)).any() for own in (a, b))
        a, b = np.minimum(a, budget + 1), np.minimum(b, budget + 1)
        found = (significance.signed_rank if paired else significance.rank_sum)(a, b)
        if budget < math.inf:  # a difference in evaluations would only reflect the budget
            found = replace(found, shift=lambda _: (math.nan, math.nan, math.nan))
        shares = _share_lower(a, b, paired), _share_lower(b, a, paired)
        both = first, second, measure_for(self.measure, [first])
        made = Contest(*both, paired, (len(a), len(b)), found, shares=shares)
        return replace(made, budget=budget) if cuts_a_run else made

    def _ratio(self, arm: Arm) -> float:
        is_resplit = self.measure in RESPLIT_MEASURES
        return _test_to_train(arm.spec, arm.experiment.has_test_table) if is_resplit else 0.0

    def _splits(self, runs: list[Row], by_fold: bool) -> np.ndarray:
        if not by_fold:
            return self._values_of(runs)
        errors = np.array([_fold_errors(run) for run in runs], float)
        if self.measure == "test_r2":  # each fold against the spread of the whole table
            pooled = np.array([[run.summary["test_error"] or 1.0] for run in runs])
            unexplained = np.array([[1 - run.summary["test_r2"]] for run in runs])
            errors = 1 - unexplained * (errors / pooled) ** 2
        return errors.ravel()


def scored_rows(arm: Arm) -> set[object]:
    """Equal for arms on one table whose ended runs were scored on the same rows."""
    is_drawn = "problem.test_rows" in arm.settings  # a generated table follows from the whole seed
    is_fixed = not _test_to_train(arm.spec, arm.experiment.has_test_table)
    is_fixed |= bool(arm.settings.get("validation.order"))
    return {
        (
            repr(_splitting(arm)),
            run.summary.get("error_rows"),  # it tells of repeated rows that were kept together
            run.seed if is_drawn else None if is_fixed else _split_of(run),
        )
        for run in arm.ended
    }


def _test_to_train(spec: dict[str, Any], has_test_table: bool) -> float:
    """Test rows for each training row, if the scores come from splitting one table again."""
    validation, problem = spec.get("validation"), spec.get("problem")
    if not validation:
        return 0.0
    if validation["name"] == "cv":
        return (2 if validation["order"] else 1) / (validation["folds"] - 1)
    has_own_test = has_test_table or (problem or {}).get("test_rows")
    if validation["name"] != "holdout" or has_own_test or validation["order"]:
        return 0.0
    return validation["test_fraction"] / (1 - validation["test_fraction"])


def _share_lower(first: np.ndarray, second: np.ndarray, paired: bool) -> float:
    if paired:
        return float(np.mean(first < second))
    return float(np.sort(first).searchsorted(second).mean() / len(first))


def _fold_errors(run: Row) -> list[float]:
    errors = run.summary.get("fold_errors") or []
    return [] if None in errors else errors


def _pairs(ranked: list[Arm], most: int) -> list[tuple[Arm, Arm]]:
    if len(ranked) <= MOST_ARMS_IN_ALL_PAIRS and math.comb(len(ranked), 2) <= most:
        return list(itertools.combinations(ranked, 2))
    return [(ranked[0], other) for other in ranked[1 : most + 1]]


def _seed_of(run: Row) -> int:
    return run.seed


def _split_of(run: Row) -> int:
    """Unseeded experiments differ in their seeds, and yet hold out the same rows."""
    return run.seed % SHUFFLES


def _splitting(arm: Arm) -> dict[str, Any]:
    """Most tables have no repeated rows, so whether they are grouped is left aside."""
    return arm.spec.get("validation", {}) | {"group_repeats": None}


def _repeats_no_split(arm: Arm) -> bool:
    return len(set(map(_split_of, arm.runs))) == len(arm.runs)


def _paired_up(
    first: Arm, second: Arm, ours: list[Row], theirs: list[Row], key: Callable[[Row], int]
) -> tuple[list[Row], list[Row]] | None:
    """By seed or by split, if the arms were planned with mostly the same ones."""
    planned = [set(map(key, arm.runs)) for arm in (first, second)]
    partners = {key(run): run for run in theirs}
    matched = [run for run in ours if key(run) in partners]
    if not matched or 2 * len(set.intersection(*planned)) <= min(map(len, planned)):
        return None
    return matched, [partners[key(run)] for run in matched]
