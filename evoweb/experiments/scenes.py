"""A stored run as charts see it, for the pages and the API."""

from functools import cache, partial

from django.db.models import Max, Q, Sum
from django.http import Http404

from engine.errors import InputError
from engine.result import Result
from evoweb import charts
from evoweb.charts.chart import Chart, Scene
from evoweb.experiments import stored
from evoweb.experiments.baselines import shared_values
from evoweb.experiments.formula_choice import result_of
from evoweb.experiments.models import Run


def scene_of(
    run: Run, step: int | None, schema: str | None, member: int | None, pair: str | None = None
) -> Scene:
    """Without a step, the latest."""
    result = result_of(run)
    if result is None:
        raise Http404("This run has no results yet.")
    if step is not None and step not in result.steps:
        raise Http404(f"This run has no {result.settings.step_name} {step}.")
    baseline = None if run.is_baseline else _baseline_of(run)
    return Scene(
        result,
        int(result.steps[-1]) if step is None else step,
        schema,
        member,
        stored.result(baseline) if baseline else None,
        pair=_two_numbers(pair) if pair else None,
        arms=cache(partial(_arms, run)),
    )


def revision_of(run: Run) -> str:
    """It changes with anything that the run's charts are drawn from."""
    runs = Run.objects.filter(experiment=run.experiment_id)
    drawn_with = runs.filter(Q(is_baseline=True, replicate=0) | Q(replicate=run.replicate))
    revisions, newest = drawn_with.aggregate(Sum("revision"), Max("pk")).values()
    return f"{run.revision}/{revisions}/{newest}"


def _baseline_of(run: Run) -> Run | None:
    """The climber with its problem, budget and seed. Version 0.1.0 made one for all runs."""
    climbers = run.experiment.runs.filter(is_baseline=True)
    own = climbers.filter(replicate=run.replicate, arm=shared_values(run.arm))
    return own.first() or climbers.filter(arm={}).first()


def _arms(run: Run, key: str) -> list[Result]:
    """One for each value of a swept key, alike in all else. Those without results are left out."""
    if key not in run.arm:
        return []
    runs = run.experiment.runs.filter(replicate=run.replicate, is_baseline=False)
    alike = {
        repr(arm[key]): pk
        for pk, arm in runs.values_list("pk", "arm")
        if arm | {key: None} == run.arm | {key: None}
    }
    return [
        found for other in runs.filter(pk__in=alike.values()) if (found := stored.result(other))
    ]


def _two_numbers(text: str) -> tuple[int, int]:
    try:
        first, second = map(int, text.split("-"))
    except ValueError:
        raise Http404("A pair is the numbers of two individuals, such as 3-17.") from None
    return first, second


def chart_of(scene: Scene, name: str) -> Chart:
    try:
        return charts.chart_for(scene.result, name)
    except InputError as error:
        raise Http404(str(error)) from None
