"""A run's charts, as figures for the page and as CSV files."""

import threading
from contextlib import suppress
from dataclasses import replace

from cachetools import LRUCache
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_POST, require_safe

from engine.errors import InputError
from engine.result import NotKept
from evoweb.access import owned, readable
from evoweb.audience import audience
from evoweb.charts.chart import Figure, Scene
from evoweb.charts.zooming import figure_in
from evoweb.downloads import as_download
from evoweb.experiments import actions
from evoweb.experiments.models import Run
from evoweb.experiments.netlists import netlist_file
from evoweb.experiments.scenes import chart_of, revision_of, scene_of
from evoweb.jobs.models import Status
from evoweb.jobs.wakeups import worker_alive

_recent: LRUCache[object, bytes] = LRUCache(64 * 2**20, getsizeof=len)
_recent_lock = threading.Lock()


@require_safe
def figures(request: HttpRequest, pk: int) -> HttpResponse:
    """Everyone who watches one run asks for the same figures, so they are drawn once."""
    run = readable(request, Run, pk)
    key = (run.experiment_id, run.pk, revision_of(run), audience(), request.GET.urlencode())
    with _recent_lock:
        body = _recent.get(key)
    if body is None:
        body = _drawn(request, run)
        with _recent_lock, suppress(ValueError):  # larger than the whole cache
            _recent[key] = body
    return HttpResponse(body, content_type="application/json")


def _drawn(request: HttpRequest, run: Run) -> bytes:
    scene = replace(_scene(request, run), complete=False)
    drawn: dict[str, Figure | None] = {}
    for name in dict.fromkeys(request.GET.getlist("chart")):
        chart = chart_of(scene, name)
        try:
            drawn[name] = figure_in(_window(request.GET.get(f"window.{name}")), chart, scene)
        except NotKept:
            drawn[name] = None  # the page asks for a replay, which raises the run's revision
    return JsonResponse({"figures": drawn, "step": scene.step}).content


@require_safe
def chart_csv(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    scene = _scene(request, readable(request, Run, pk))
    chart = chart_of(scene, name)
    try:
        data = chart.data(scene)
    except NotKept:
        reason = f"Generation {scene.step} was not kept. Show it on the page first, to replay it."
        return HttpResponse(reason, status=409, content_type="text/plain")
    where = f"-{scene.step_name}-{scene.step}" if "step" in chart.follows else ""
    return as_download(data, f"run-{pk}-{name}{where}", request.GET.get("format", "csv"))


@require_safe
def netlist(request: HttpRequest, pk: int) -> HttpResponseBase:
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


def _scene(request: HttpRequest, run: Run) -> Scene:
    step, member = (_integer(request.GET.get(key)) for key in ("step", "member"))
    schema, pair = request.GET.get("schema"), request.GET.get("pair")
    return scene_of(run, step, schema, member, pair)


def _window(text: str | None) -> tuple[int, int] | None:
    """The steps that a chart is zoomed to, as in "100:250"."""
    first, _, last = (text or "").partition(":")
    low, high = _integer(first[:18]), _integer(last[:18])
    return None if low is None or high is None else (low, high)


def _integer(text: str | None) -> int | None:
    try:
        return int(text) if text else None
    except ValueError:
        raise BadRequest("A step or a member is a whole number.") from None
