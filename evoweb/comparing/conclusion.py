"""What a comparison shows, in one sentence, and what that rests on."""

import math
from collections import Counter

import numpy as np

from engine.analysis.significance import ALPHA, pairs_needed
from evoweb.charts.drawing import number
from evoweb.comparing.arms import Arm, describe
from evoweb.comparing.comparison import Comparison, is_subject_key
from evoweb.comparing.contests import Contest
from evoweb.comparing.measures import TO_SOLVE


def conclusion(comparison: Comparison) -> str:
    sentence = _sentence(comparison)
    if all(run.has_ended for run in comparison.runs) or not comparison.judge.values:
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
                "left out for want of a value": len(stopped) - sum(stopped),
            }
            parts = ", ".join(f"{count:,} {way}" for way, count in ways.items() if count)
            notes.append(f"{_runs(len(stopped))} {status}: {parts}.")
    if blank := sum(run.status == "finished" and run.pk not in known for run in ended):
        notes.append(f"{_runs(blank)} finished with no {measure}: left out.")
    if comparison.measure_name == TO_SOLVE:
        unsolved = sum(run.pk in known and not run.summary["solved"] for run in ended)
        if unsolved:
            counted = f"ranked last, at {number(max(known.values()))} evaluations"
            notes.append(f"{_runs(unsolved)} never solved it: {counted}.")
    if comparison.mixes_subjects and not comparison.mixes_problems:
        notes.append("These arms work on different problems, so their scores may not compare.")
    return notes


def p_text(p: float) -> str:
    return (
        "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}" if abs(p - ALPHA) > 0.001 else f"p = {p:.4f}"
    )


def _runs(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"


def _sentence(comparison: Comparison) -> str:
    (contests, family), measure = comparison.tests, comparison.measure.in_sentence
    ranked = [arm for arms in comparison.rankings.values() for arm in arms]
    if not ranked:
        return (
            f"no run has ended with a value for {measure}."
            if comparison.values
            else "no run has ended."
        )
    if len(comparison.arms) == 1:
        return _one_arm(comparison, ranked[0])
    if comparison.mixes_problems:
        return "each arm works on a problem of its own, so none is tested against another."
    if not contests:
        return "there are too few results to tell: no two arms have any to compare."
    if min(contest.difference.least_p for contest in contests) * family >= ALPHA:
        needed = pairs_needed(family)
        return f"the runs are too few to tell: give each arm at least {needed} replicates."
    if len(comparison.groups) > 1:
        return _over_subjects(comparison, contests)
    if len(ranked) == 2:
        return _two_arms(comparison, contests[0])
    return _many_arms(comparison, ranked, contests)


def _one_arm(comparison: Comparison, arm: Arm) -> str:
    sample = comparison.judge.sample(arm)
    low, median, high = map(number, np.quantile(sample, [0.25, 0.5, 0.75]))
    return (
        f"over {_runs(len(sample))}, the median {comparison.measure.in_sentence} is {median}, "
        f"and the middle half lie from {low} to {high}."
    )


def _two_arms(comparison: Comparison, contest: Contest) -> str:
    found, measure = contest.difference, comparison.measure.in_sentence
    winner = comparison.judge.winner(contest)
    sign = -1 if winner and comparison.measure.lower_is_better else 1
    sign *= -1 if winner is contest.second else 1
    ends = sorted([sign * found.low, sign * found.high])
    interval = "" if math.isnan(found.low) else f"95% interval {' to '.join(map(_signed, ends))}; "
    grounds = f"({interval}{p_text(contest.adjusted_p)}, {found.test} test, {contest.sample})"
    if winner is None:
        return (
            f"these runs show no difference in {measure} between “{contest.first.label}” and "
            f"“{contest.second.label}” {grounds}."
        )
    loser = contest.second if winner is contest.first else contest.first
    way = "lower" if comparison.measure.lower_is_better else "higher"
    by = f" by about {number(abs(found.estimate))}" if found.estimate else ""
    return f"“{winner.label}” beats “{loser.label}”, with {measure} {way}{by} {grounds}."


def _signed(value: float) -> str:
    return number(value + 0.0)  # never -0


def _many_arms(comparison: Comparison, ranked: list[Arm], contests: list[Contest]) -> str:
    leader, measure, others = ranked[0], comparison.measure.in_sentence, len(ranked) - 1
    own = [contest for contest in contests if contest.first is leader]
    won = [contest for contest in own if comparison.judge.winner(contest) is leader]
    if not won:
        if decided := sum(contest.is_decided for contest in contests):
            return f"no arm is clearly the best in {measure}, though {decided} of the pairs differ."
        return f"these runs show no difference in {measure} between the {len(ranked):,} arms."
    worst = p_text(max(contest.adjusted_p for contest in won)).replace("=", "≤")
    grounds = f"({worst} after Holm's correction)"
    if len(won) == others:
        return f"“{leader.label}” beats each of the other {others:,} arms in {measure} {grounds}."
    rivals = [contest.second.label for contest in own if contest not in won]
    level = f"“{rivals[0]}”" if len(rivals) == 1 else f"{len(rivals):,} of them"
    tail = f", but cannot be told apart from {level}" if rivals else ""
    among = f"the other {others:,}" if len(own) == others else f"the next {len(own):,}"
    return (
        f"“{leader.label}” leads in {measure} and beats {len(won)} of {among} arms {grounds}{tail}."
    )


def _over_subjects(comparison: Comparison, contests: list[Contest]) -> str:
    beaten = Counter(comparison.judge.winner(contest) for contest in contests)
    winners = Counter(
        _without_subject(ranked[0])
        for ranked in comparison.rankings.values()
        if len(ranked) > 1 and beaten[ranked[0]] == len(ranked) - 1
    )
    total, measure = len(comparison.groups), comparison.measure.in_sentence
    if not winners:
        return f"on none of the {total:,} problems is one arm clearly the best in {measure}."
    parts = [f"“{label}” is the best on {count:,}" for label, count in winners.most_common(4)]
    if undecided := total - winners.total():
        parts.append(f"no arm clearly is on {undecided:,}")
    return f"of {total:,} problems, by {measure}, {'; '.join(parts)} (after Holm's correction)."


def _without_subject(arm: Arm) -> str:
    own = {key: value for key, value in arm.values.items() if not is_subject_key(key)}
    return describe(own) or arm.experiment.name
