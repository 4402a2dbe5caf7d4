"""Results and durations in words, for the top of a page and for lists."""

from typing import Any

from evoweb.charts.best_point import best_point
from evoweb.charts.drawing import number

STOP_REASONS = {
    "generations": "Ran all generations",
    "members": "Built all members",
    "target_fitness": "Reached the target",
    "max_evaluations": "Used all evaluations",
    "max_seconds": "Ran out of time",
}
SCORES = {  # the first one that a summary has is its headline
    "test_r2": "Test R²",
    "test_error": "Test error",
    "hits": "Hits of 101",
    "parts": "Parts",
    "tree_test_error": "One tree's test error",
    "oob_r2": "Out-of-bag R²",
    "oob_error": "Out-of-bag error",
    "train_r2": "Training R²",
    "train_error": "Training error",
    "best_fitness": "Best fitness",
}


def scores(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """A regression's errors are in the target's units; the others are shares of rows."""
    known = {key: value for key in SCORES if (value := summary.get(key)) is not None}
    if point := best_point(summary):
        return [("Best found", point)]
    if summary.get("members") == 1 and known.get("tree_test_error") == known.get("test_error"):
        known.pop("tree_test_error", None)  # the model is that tree
    if summary.get("task") == "regression":
        return [(SCORES[key].replace("error", "RMSE"), number(known[key])) for key in known]
    return [
        (SCORES[key], f"{value:.1%}" if key.endswith("_error") else number(value))
        for key, value in known.items()
    ]


def facts(summary: dict[str, Any], seconds: float) -> list[tuple[str, str]]:
    found = scores(summary)
    if formula := summary.get("formula_number"):
        found.insert(0, ("Model", f"Formula {formula}"))
    if kept := summary.get("kept_members"):
        found.insert(0, ("Pruned to", f"{kept} of {summary['members']} members"))
    if "hits" in summary:
        found.insert(0, ("Goal", "Met" if summary["solved"] else "Not met"))
    if "evaluations" in summary:
        found.append(("Evaluations", number(summary["evaluations"])))
    found.append(("Computing time", duration(seconds)))
    if reason := summary.get("stop_reason"):
        found.append(("Ended", STOP_REASONS.get(reason, reason.replace("_", " ").capitalize())))
    return found


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    count, unit = _in_a_fitting_unit(seconds)
    return f"{count:,.1f} {unit}"


def rough_duration(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    count, unit = _in_a_fitting_unit(seconds)
    return f"about {round(count, -1) if count >= 20 else count:,.0f} {unit}"


def _in_a_fitting_unit(seconds: float) -> tuple[float, str]:
    for unit, size in [("days", 86_400), ("h", 3600), ("min", 60)]:
        if seconds >= 2 * size:
            return seconds / size, unit
    return seconds, "s"
