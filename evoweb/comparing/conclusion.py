"""What a comparison shows, in one sentence, and what that rests on."""

import math
from collections import Counter
from decimal import ROUND_CEILING, Context

from engine.analysis.significance import ALPHA
from evoweb.charts.best_point import best_point
from evoweb.comparing.arms import Arm, describe, is_subject_key
from evoweb.comparing.comparison import Comparison
from evoweb.comparing.contests import RESPLIT_MEASURES, Contest, scored_rows
from evoweb.comparing.measures import TO_SOLVE, quantiles


def conclusion(comparison: Comparison) -> str:
    return _as_it_stands(_sentence(comparison), comparison, comparison.contenders)


def against_baseline(comparison: Comparison) -> str:
    """Empty if there is no baseline."""
    if not comparison.baselines:
        return ""
    return _as_it_stands(_baseline_sentence(comparison), comparison, comparison.arms)


def replicates_lacking(comparison: Comparison, arms: list[Arm], needed: int) -> int:
    """How many more give each of these arms `needed` results. Waiting runs count."""
    known = comparison.judge.values
    counts = [sum(run.pk in known or not run.has_ended for run in arm.runs) for arm in arms]
    return max(0, needed - min(filter(None, counts), default=10**9))


def _as_it_stands(sentence: str, comparison: Comparison, arms: list[Arm]) -> str:
    if all(run.has_ended for arm in arms for run in arm.runs) or not comparison.judge.values:
        return sentence[0].upper() + sentence[1:]
    return f"So far, {sentence}"


def caveats(comparison: Comparison) -> list[str]:
    """Every run that is left out, or counted in an unusual way, is owned up to here."""
    known, measure = comparison.judge.values, comparison.measure.in_sentence
    ended = [run for run in comparison.runs if run.has_ended]
    notes = []
    if waiting := len(comparison.runs) - len(ended):
        notes.append(
            f"Not ended yet, and not in the tests: {waiting:,} of {len(comparison.runs):,} runs."
            " Judge when all have: short runs end first, and repeated looks find false differences."
        )
    for status in ("failed", "cancelled"):
        if stopped := [run.pk in known for run in ended if run.status == status]:
            ways = {
                "counted with the last value stored": sum(stopped),
                "left out, with no value stored": len(stopped) - sum(stopped),
            }
            parts = ", ".join(f"{count:,} {way}" for way, count in ways.items() if count)
            notes.append(f"{_runs(len(stopped))} {status}: {parts}.")
    if blank := sum(run.status == "finished" and run.pk not in known for run in ended):
        notes.append(f"{_runs(blank)} finished with no {measure}: left out.")
    if unsolved := sum(map(math.isinf, known.values())):
        notes.append(f"{_runs(unsolved)} never solved the problem: ranked last.")
    return notes + _same_rows(comparison) + _best_run(comparison)


def _same_rows(comparison: Comparison) -> list[str]:
    rivals = [ranked for ranked in comparison.rankings if len(ranked) > 1]
    if comparison.measure_name not in RESPLIT_MEASURES or not rivals:
        return []
    if any(len({frozenset(scored_rows(arm)) for arm in ranked}) > 1 for ranked in rivals):
        return []
    where = " on one table" * (len(comparison.alike) > 1)
    how = ", replicate by replicate" * (len(scored_rows(rivals[0][0])) > 1)
    return [f"The arms{where} were scored on the same test rows{how}."]


def _best_run(comparison: Comparison) -> list[str]:
    """The answer to a formula, which a median does not give."""
    known = comparison.values.get("best_value", {})
    runs = [run for arm in comparison.contenders for run in arm.ended if run.pk in known]
    if len(comparison.alike) > 1 or not runs:
        return []
    best = max(runs, key=lambda run: run.summary["best_fitness"])
    point = best_point(best.summary)
    return [f"The best of all runs: {point}."] if point else []


def p_text(p: float) -> str:
    return (
        "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}" if abs(p - ALPHA) > 0.001 else f"p = {p:.4f}"
    )


def _p_at_most(p: float) -> str:
    rounded_up = Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{p:.12g}")
    return p_text(p) if p < 1e-4 else f"p ≤ {rounded_up:f}"


def _runs(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"


def _sentence(comparison: Comparison) -> str:
    contests, measure = comparison.tests.contests, comparison.measure.in_sentence
    ranked = [arm for arms in comparison.rankings for arm in arms]
    if comparison.has_no_rivals:
        if len({arm.subject for arm in comparison.contenders}) == len(comparison.contenders):
            return "each arm works on a problem of its own, so none is tested against another."
        return f"{measure} means something else in each arm, so none is tested against another."
    if not ranked:
        return (
            f"no run has ended with a value for {measure}."
            if comparison.values
            else "no run has ended."
        )
    if all(math.isinf(comparison.judge.sample(arm).min()) for arm in ranked):
        return "no run solved the problem."
    if len(comparison.contenders) == 1:
        return _one_arm(comparison, ranked[0])
    if not contests:
        return "there are too few results to tell: no two arms have any to compare."
    if needed := comparison.tests.replicates_needed:
        if not replicates_lacking(comparison, comparison.contenders, needed):
            return f"too few runs have ended to tell: each arm needs {needed}, with the same seeds."
        return f"the runs are too few to tell: give each arm at least {needed} replicates."
    if sum(map(bool, comparison.rankings)) > 1:
        return _over_subjects(comparison, contests)
    if len(ranked) == 2:
        return _two_arms(contests[0])
    return _many_arms(comparison, ranked, contests)


def _baseline_sentence(comparison: Comparison) -> str:
    tests, measure = comparison.baseline_tests, comparison.measure.in_sentence
    if not tests.contests or tests.has_too_few_runs:
        more = f": it takes {tests.replicates_needed} replicates of each" * bool(tests.contests)
        return f"the runs are too few to tell how the arms do against hill climbing{more}."
    if tests.size == 1:
        return _two_arms(tests.contests[0])
    better = [each.first for each in tests.contests if each.winner is each.first]
    worse = [each.first for each in tests.contests if each.winner is each.second]
    level = [each.first for each in tests.contests if not each.winner]
    verdicts = {"better": better, "worse": worse, "not shown to differ": level}
    parts = [
        f"“{arms[0].label}” is {verdict}" if len(arms) == 1 else f"{len(arms):,} arms are {verdict}"
        for verdict, arms in verdicts.items()
        if arms
    ]
    if untested := tests.size - len(tests.contests):
        parts.append(f"{untested:,} more were not tested")
    return f"against hill climbing, in {measure}, {'; '.join(parts)} (after Holm's correction)."


def _one_arm(comparison: Comparison, arm: Arm) -> str:
    sample, measure = comparison.judge.sample(arm), comparison.measure
    quartiles = quantiles(sample, [0.25, 0.5, 0.75])
    low, median, high = map(measure.text, quartiles)
    if comparison.measure_name == TO_SOLVE and math.isinf(quartiles[2]):
        middle = f", and the median is {median} evaluations" * math.isfinite(quartiles[1])
        return f"{sum(sample < math.inf):,} of {_runs(len(sample))} solved the problem{middle}."
    return (
        f"over {_runs(len(sample))}, the median {measure.in_sentence} is {median}, "
        f"and the middle half lie from {low} to {high}."
    )


def _two_arms(contest: Contest) -> str:
    found, measure, winner = contest.difference, contest.measure, contest.winner
    sign = -1 if winner and measure.lower_is_better else 1
    sign *= -1 if winner is contest.second else 1
    ends = " to ".join(map(measure.gap_text, sorted([sign * found.low, sign * found.high])))
    points = " percentage points" * measure.is_share
    interval = "" if math.isnan(found.low) else f"95% interval {ends}{points * (not winner)}; "
    grounds = f"({interval}{p_text(contest.adjusted_p)}, {found.test} test, {contest.sample})"
    if winner is None:
        return (
            f"these runs show no difference in {measure.in_sentence} between "
            f"“{contest.first.label}” and “{contest.second.label}” {grounds}."
        )
    loser = contest.second if winner is contest.first else contest.first
    way, other_way = ("lower", "higher")[:: 1 if measure.lower_is_better else -1]
    by = f"by about {measure.gap_text(abs(found.estimate))}{points}"
    if contest.shares and not interval:  # ties or unsolved runs leave the size unknown
        won, lost = contest.shares[::-sign]
        by = f"in {won:.0%} of the pairs of runs and {other_way} in {lost:.0%}"
    return (
        f"“{winner.label}” beats “{loser.label}”, with {measure.in_sentence} {way} {by} {grounds}."
    )


def _champion(ranked: list[Arm], contests: list[Contest]) -> Arm | None:
    """The arm that beats all the others. Paired runs can make it one without the best median."""
    wins = Counter(contest.winner for contest in contests)
    return next((arm for arm in ranked if wins[arm] == len(ranked) - 1 > 0), None)


def _many_arms(comparison: Comparison, ranked: list[Arm], contests: list[Contest]) -> str:
    leader, others = _champion(ranked, contests) or ranked[0], len(ranked) - 1
    measure = contests[0].measure.in_sentence
    own = [contest for contest in contests if leader in (contest.first, contest.second)]
    won = [contest for contest in own if contest.winner is leader]
    if not won or len(won) < sum(contest.is_decided for contest in own):
        if decided := sum(contest.is_decided for contest in contests):
            return f"no arm is clearly the best in {measure}, though {decided} of the pairs differ."
        if len(contests) < math.comb(len(ranked), 2):
            return f"these runs do not show that the leading arm beats another in {measure}."
        return f"these runs show no difference in {measure} between the {len(ranked):,} arms."
    worst = _p_at_most(max(contest.adjusted_p for contest in won))
    grounds = f"({worst} after Holm's correction)"
    if len(won) == others:
        return f"“{leader.label}” beats each of the other {others:,} arms in {measure} {grounds}."
    rivals = [contest.second.label for contest in own if not contest.is_decided]
    level = f"“{rivals[0]}”" if len(rivals) == 1 else f"{len(rivals):,} of them"
    tail = f", but cannot be told apart from {level}" if rivals else ""
    among = f"the other {others:,}" if len(own) == others else f"the next {len(own):,}"
    places = comparison.judge.places(ranked)
    leads = "shares the lead" if places[leader] == places[ranked[1]] else "leads"
    beats = f"beats {len(won)} of {among} arms"
    return f"“{leader.label}” {leads} in {measure} and {beats} {grounds}{tail}."


def _over_subjects(comparison: Comparison, contests: list[Contest]) -> str:
    rankings = [ranked for ranked in comparison.rankings if len(ranked) > 1]
    champions = (_champion(ranked, contests) for ranked in rankings)
    winners = Counter(_without_subject(arm) for arm in champions if arm)
    total, measure = len(rankings), comparison.measure.in_sentence
    if total == 1:  # the arms on other problems have no rival
        arms = rankings[0]
        is_pair = len(arms) == 2
        sentence = _two_arms(contests[0]) if is_pair else _many_arms(comparison, arms, contests)
        return f"among the only {len(arms):,} arms that can be compared, {sentence}"
    if not winners:
        return f"on none of the {total:,} problems is one arm clearly the best in {measure}."
    parts = [f"“{label}” is the best on {count:,}" for label, count in winners.most_common(4)]
    if undecided := total - winners.total():
        parts.append(f"no arm clearly is on {undecided:,}")
    return f"of {total:,} problems, by {measure}, {'; '.join(parts)} (after Holm's correction)."


def _without_subject(arm: Arm) -> str:
    own = {key: value for key, value in arm.values.items() if not is_subject_key(key)}
    return describe(own) or arm.experiment.name
