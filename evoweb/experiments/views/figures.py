"""A run's charts, as figures for the page and as CSV files."""

from dataclasses import replace

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_POST, require_safe

from engine.errors import InputError
from engine.result import NotKept
from evoweb.access import owned, readable
from evoweb.charts.chart import Figure, Scene
from evoweb.downloads import as_download
from evoweb.experiments import actions
from evoweb.experiments.models import Run
from evoweb.experiments.netlists import netlist_file
from evoweb.experiments.scenes import chart_of, scene_of
from evoweb.jobs.models import Status
from evoweb.jobs.wakeups import worker_alive


@require_safe
def figures(request: HttpRequest, pk: int) -> HttpResponse:
    scene = replace(_scene(request, pk), complete=False)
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
    scene = _scene(request, pk)
    chart = chart_of(scene, name)
    try:
        data = chart.data(scene)
    except NotKept:
        reason = f"Generation {scene.step} was not kept. Show it on the page first, to replay it."
        return HttpResponse(reason, status=409, content_type="text/plain")
    where = f"-{scene.step_name}-{scene.step}" if "step" in chart.follows else ""
    return as_download(data, f"run-{pk}-{name}{where}", request.GET.get("format", "csv"))


@require_safe
def netlist(request: HttpRequest, pk: int) -> HttpResponse:
    return netlist_file(readable(request, Run, pk), _integer(request.GET.get("step")))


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


def _scene(request: HttpRequest, pk: int) -> Scene:
    step, member = (_integer(request.GET.get(key)) for key in ("step", "member"))
    schema, pair = request.GET.get("schema"), request.GET.get("pair")
    return scene_of(readable(request, Run, pk), step, schema, member, pair)


def _integer(text: str | None) -> int | None:
    try:
        return int(text) if text else None
    except ValueError:
        raise BadRequest("A step or a member is a whole number.") from None
