"""A run's model, report and summary once a user has chosen another formula of its front."""

import math
from dataclasses import replace
from typing import Any

from engine.errors import InputError
from engine.models import Model
from engine.programs.view import Finalist, front_of
from engine.records import Record, json_safe


def formula_count(report: Record) -> int:
    front = report.get("front", {})
    return len(front["genomes"]) if "formulas" in front else 0


def default_formula(summary: dict[str, Any], report: Record) -> int | None:
    """The number of the run's own model on its front. None if that model is no one formula."""
    is_formula = formula_count(report) and summary.get("model_is") != "ensemble"
    return report["front"]["chosen"] + 1 if is_formula else None


def check_formula(report: Record, number: int) -> None:
    if not (count := formula_count(report)):
        raise InputError("only genetic programming on a table has them, once it ends.", "formula")
    if not 1 <= number <= count:
        raise InputError(f"the front has formulas 1 to {count}.", "formula")


def chosen_model(model: Model, report: Record, number: int) -> Model:
    return replace(_finalist(report, number).model or model, ranges=model.ranges)


def chosen_report(report: Record, number: int) -> Record:
    check_formula(report, number)
    return report | {"front": report["front"] | {"model": number - 1}}


def chosen_summary(summary: dict[str, Any], report: Record, number: int) -> dict[str, Any]:
    """With this formula's own errors. Cross-validation has scored only the default."""
    finalist, front = _finalist(report, number), report["front"]
    r2 = float(front["test_r2"][number - 1]) if "test_r2" in front else math.nan
    tested = finalist.test_error
    errors = {"test_error": tested, "individual_test_error": tested, "test_r2": r2}
    caveat = (
        "Its test error flatters it if it was chosen by that error."
        if math.isfinite(tested)
        else "No rows were held out from it, so it has no test error."
    )
    return summary | {
        **{key: json_safe(error) for key, error in errors.items() if key in summary},
        "train_error": finalist.train_error,
        "model_is": "individual",
        "formula": "; ".join(finalist.lines),
        "formula_size": finalist.size,
        "formula_number": number,
        "model_rows": f"The model is formula {number} of {formula_count(report)} on the front, "
        f"chosen after the run. {caveat}",
    }


def _finalist(report: Record, number: int) -> Finalist:
    check_formula(report, number)
    return front_of(report)[number - 1]
