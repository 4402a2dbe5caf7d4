"""/api/runs/ID/charts"""

from dataclasses import replace
from typing import Any, Literal

from django.http import HttpRequest, JsonResponse
from django.http.response import HttpResponseBase
from ninja import Query, Router, Schema
from ninja.errors import HttpError

from engine.result import NotKept
from engine.settings import suggest
from evoweb import charts
from evoweb.access import readable
from evoweb.charts.schema_names import followed_schemas
from evoweb.downloads import as_download, as_json
from evoweb.experiments import stored
from evoweb.experiments.models import Run
from evoweb.experiments.scenes import chart_of, scene_of

MAX_VALUES = 20_000_000  # a client parses JSON whole, and can read CSV a row at a time

router = Router(tags=["charts"])


class ChartOut(Schema):
    name: str
    tab: str
    title: str
    reading: str
    follows: list[str]


@router.get("/{id}/charts", response=list[ChartOut])
def list_charts(request: HttpRequest, id: str) -> list[dict[str, Any]]:
    """The charts that apply to a run. `follows` names the parameters that each depends on."""
    result = stored.result(readable(request, Run, id))
    return [
        {"name": name}
        | {key: getattr(chart, key) for key in ("tab", "title", "reading", "follows")}
        for name, chart in (charts.available(result) if result else {}).items()
    ]


@router.get("/{id}/charts/{name}", response=dict[str, list[Any]])
def chart_data(
    request: HttpRequest,
    id: str,
    name: str,
    step: int | None = None,
    pattern: str | None = Query(None, alias="schema"),
    member: int | None = None,
    pair: str | None = None,
    format: Literal["json", "figure", "csv", "tex"] = "json",
) -> HttpResponseBase:
    """A chart at a step, by default the latest: as columns, a Plotly figure, CSV or LaTeX."""
    scene = scene_of(readable(request, Run, id), step, pattern, member, pair)
    if pattern is not None and pattern not in followed_schemas(scene.result):
        known = suggest(pattern, followed_schemas(scene.result))
        raise HttpError(404, f"This run does not follow that schema. {known}")
    try:
        if format == "figure":
            return JsonResponse(chart_of(scene, name).figure(replace(scene, complete=False)))
        data = chart_of(scene, name).data(scene)
    except NotKept:
        reason = f"Generation {scene.step} was not kept. Ask for its replay first."
        raise HttpError(409, reason) from None
    if format != "json":
        return as_download(data, f"run-{int(id)}-{name}", format)
    if sum(map(len, data.values())) > MAX_VALUES:
        raise HttpError(413, f"This chart has over {MAX_VALUES:,} values. Ask for format=csv.")
    return as_json(data)
