"""The owner's choice of a formula on a run's front, which is then the run's model."""

from django.db.models import F

from evoweb.experiments import stored
from evoweb.experiments.models import Run


def choose_formula(run: Run, number: int | None) -> None:
    """None goes back to the run's own model. A choice lapses if the run is extended."""
    from engine.programs.chosen_formula import check_formula, default_formula

    report = stored.report(run)
    if number is not None:
        check_formula(report, number)
    is_default = number in (None, default_formula(run.summary, report))
    choice = None if is_default else {"number": number, "step": run.step}
    if choice != run.formula_choice:
        Run.objects.filter(pk=run.pk).update(formula_choice=choice, revision=F("revision") + 1)
        run.refresh_from_db(fields=["formula_choice", "revision"])
