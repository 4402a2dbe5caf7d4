"""The owner's choice of a formula on a run's front, which is then the run's model.

The run's stored results stay as they ended, and comparisons use those: a choice made after seeing
the test errors would flatter a method.
"""

from typing import Any

from django.db.models import F

from engine.records import Record
from engine.result import Result
from evoweb.experiments import stored
from evoweb.experiments.models import Run


def choose_formula(run: Run, number: int | None) -> None:
    """None goes back to the run's own model."""
    from engine.programs.chosen_formula import check_formula, default_formula  # slow to import

    report = report_of(run)
    if number is not None:
        check_formula(report, number)
    is_default = number in (None, default_formula(run.summary, report))
    choice = None if is_default else {"number": number, "step": run.step}
    if choice != run.formula_choice:
        Run.objects.filter(pk=run.pk).update(formula_choice=choice, revision=F("revision") + 1)
        run.refresh_from_db(fields=["formula_choice", "revision"])


def chosen_formula(run: Run) -> int | None:
    """A choice lapses when the run is extended, since it then ends with another front."""
    choice = run.formula_choice
    if not choice or choice.get("step") != run.step or run.is_active:
        return None
    from engine.programs.chosen_formula import formula_count

    number = choice.get("number", 0)
    return number if 1 <= number <= formula_count(report_of(run)) else None


def report_of(run: Run) -> Record:
    result = stored.result(run)
    return result.report if result else {}


def result_of(run: Run) -> Result | None:
    """The stored result, with the chosen formula in its summary and marked on its front."""
    result = stored.result(run)
    if result and (number := chosen_formula(run)):
        from engine.programs.chosen_formula import chosen_report, chosen_summary

        result.summary = chosen_summary(result.summary, result.report, number)
        result.report = chosen_report(result.report, number)
    return result


def summary_of(run: Run) -> dict[str, Any]:
    result = result_of(run) if run.formula_choice else None
    return result.summary if result else run.shown_summary
