"""A run's charts, as figures for the page and as CSV files."""

from dataclasses import replace

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from engine.errors import InputError
from engine.result import NotKept
from evoweb import charts
from evoweb.access import owned
from evoweb.charts.chart import Chart, Figure, Scene
from evoweb.charts.export import csv_pieces
from evoweb.experiments import actions, stored
from evoweb.experiments.models import Run
from evoweb.jobs.models import Status
from evoweb.jobs.wakeups import worker_alive


@require_safe
def figures(request: HttpRequest, pk: int) -> HttpResponse:
    scene = replace(scene_of(request, owned(request, Run, pk)), complete=False)
    drawn: dict[str, Figure | None] = {}
    for name in dict.fromkeys(request.GET.getlist("chart")):
        chart = chart_of(scene, name)
        try:
            drawn[name] = chart.figure(scene)
        except NotKept:
            drawn[name] = None  # the page asks for a replay
    return JsonResponse({"figures": drawn, "step": scene.step})


@require_safe
def chart_csv(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    scene = scene_of(request, owned(request, Run, pk))
    chart = chart_of(scene, name)
    try:
        data = chart.data(scene)
    except NotKept:
        reason = f"Generation {scene.step} was not kept. Show it on the page first, to replay it."
        return HttpResponse(reason, status=409, content_type="text/plain")
    where = f"-{scene.step_name}-{scene.step}" if "step" in chart.follows else ""
    disposition = content_disposition_header(True, f"run-{pk}-{name}{where}.csv")
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": disposition}
    return StreamingHttpResponse(csv_pieces(data), headers=headers)


@require_POST
def replay(request: HttpRequest, pk: int) -> HttpResponse:
    run, step = owned(request, Run, pk), _integer(request.POST.get("step")) or 0
    try:
        job = actions.request_replay(run, step)
        if job and job.status == Status.FAILED:
            raise InputError(job.error)
    except InputError as error:
        message = f"Only kept generations can be shown: {error.reason}"
        return JsonResponse({"possible": False, "message": message})
    message = f"Generation {step:,} was not kept. Replaying it…"
    if not worker_alive():
        message = f"Generation {step:,} needs a replay, but no worker is alive. Run evoweb worker."
    return JsonResponse({"possible": True, "message": message})


def scene_of(request: HttpRequest, run: Run) -> Scene:
    result = stored.result(run)
    if result is None:
        raise Http404("This run has no results yet.")
    step = _integer(request.GET.get("step"))
    if step is not None and step not in result.steps:
        raise Http404(f"This run has no {result.settings.step_name} {step}.")
    others = Run.objects.filter(experiment=run.experiment_id, is_baseline=True).exclude(pk=run.pk)
    baseline = others.first()
    return Scene(
        result,
        int(result.steps[-1]) if step is None else step,
        schema=request.GET.get("schema"),
        member=_integer(request.GET.get("member")),
        baseline=baseline and stored.result(baseline),
    )


def chart_of(scene: Scene, name: str) -> Chart:
    try:
        return charts.chart_for(scene.result, name)
    except InputError as error:
        raise Http404(str(error)) from None


def _integer(text: str | None) -> int | None:
    try:
        return int(text) if text else None
    except ValueError:
        raise BadRequest("A step or a member is a whole number.") from None
