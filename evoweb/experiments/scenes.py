"""A stored run as charts see it, for the pages and the API."""

from django.http import Http404

from engine.errors import InputError
from evoweb import charts
from evoweb.charts.chart import Chart, Scene
from evoweb.experiments import stored
from evoweb.experiments.models import Run


def scene_of(run: Run, step: int | None, schema: str | None, member: int | None) -> Scene:
    """Without a step, the latest."""
    result = stored.result(run)
    if result is None:
        raise Http404("This run has no results yet.")
    if step is not None and step not in result.steps:
        raise Http404(f"This run has no {result.settings.step_name} {step}.")
    baseline = run.experiment.runs.filter(is_baseline=True).exclude(pk=run.pk).first()
    return Scene(
        result,
        int(result.steps[-1]) if step is None else step,
        schema,
        member,
        stored.result(baseline) if baseline else None,
    )


def chart_of(scene: Scene, name: str) -> Chart:
    try:
        return charts.chart_for(scene.result, name)
    except InputError as error:
        raise Http404(str(error)) from None
