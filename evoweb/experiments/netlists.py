"""A circuit's SPICE netlist as a download, for the page and the API alike."""

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase

from engine.result import NotKept
from evoweb.charts.circuits.filters import goal_of
from evoweb.downloads import attachment
from evoweb.experiments.models import Run
from evoweb.experiments.scenes import scene_of


def netlist_file(run: Run, step: int | None) -> HttpResponseBase:
    """Of the best circuit up to a generation, by default the latest."""
    scene = scene_of(run, step, None, None)
    goal = goal_of(scene.result)
    if goal is None:
        raise Http404("This run has no netlist: it does not evolve circuits.")
    try:
        text = scene.at.circuit.spice(goal)
    except NotKept:
        reason = (
            f"Generation {scene.step} was not kept. Show it on the page, or ask for its replay."
        )
        return HttpResponse(reason, status=409, content_type="text/plain")
    name = f"run-{run.pk}-generation-{scene.step}.cir"
    return attachment(text, name, "text/plain; charset=utf-8")
