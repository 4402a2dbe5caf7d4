"""/api/comparison"""

from typing import Any, Literal

from django.http import HttpRequest, JsonResponse
from django.http.response import HttpResponseBase
from ninja import Query, Router, Schema
from ninja.errors import HttpError
from pydantic import Field

from engine.records import json_safe
from evoweb.charts.chart import Data
from evoweb.comparing.choosing import file_of, panel_for, view_of
from evoweb.comparing.conclusion import against_baseline, caveats, conclusion
from evoweb.comparing.panels import PANELS, available
from evoweb.comparing.tables import arm_row
from evoweb.comparing.view import CHOICES
from evoweb.downloads import as_json

MAX_VALUES = 5_000_000  # JSON is built in memory, while a file is streamed

router = Router(tags=["comparing"])


class Selection(Schema):
    experiment: list[str] = Field(default=[], description="Every arm of each of these.")
    arm: list[str] = Field(default=[], description="The arm that each of these runs is in.")
    run: list[str] = Field(default=[], description="Each of these runs alone.")
    measure: str = Field(default="", description="By default, the first that every arm has.")


class Looking(Selection):
    """`choices` in a comparison lists what these can be. Any other value gives the default."""

    on: str = ""
    curve: str = ""
    against: str = ""
    focus: str = ""
    pattern: str = Field(default="", alias="schema")
    across: str = ""
    up: str = ""
    format: Literal["json", "figure", "csv", "tex"] = "json"


class ComparisonOut(Schema):
    conclusion: str
    baseline: str = Field(description="How the arms do against hill climbing, if it was added.")
    replicates_needed: int = Field(description="For each arm, if they are too few to tell; else 0.")
    caveats: list[str]
    measure: str
    measures: list[str]
    counts: dict[str, int]
    arms: list[dict[str, Any]]
    tests: list[dict[str, Any]]
    charts: list[str]
    choices: dict[str, list[str]]


@router.get("", response=ComparisonOut)
def get_comparison(request: HttpRequest, selection: Query[Selection]) -> Any:
    """The conclusion, each arm's results (best first), and the tests between arms."""
    view = view_of(request)
    comparison = view.comparison
    arms = [
        {"id": arm.id, "values": arm.values, "is_baseline": arm.is_baseline}
        | arm_row(comparison, arm)
        for arm in comparison.in_order
    ]
    needed = map(comparison.replicates_needed, {arm.experiment for arm in comparison.arms})
    return {
        "conclusion": conclusion(comparison),
        "baseline": against_baseline(comparison),
        "replicates_needed": max(needed, default=0),
        "caveats": caveats(comparison),
        "measure": comparison.measure_name,
        "measures": list(comparison.values),
        "counts": comparison.counts,
        "arms": json_safe(arms),
        "tests": _rows(PANELS["tests"].data(view)),
        "charts": list(available(view)),
        "choices": {name: list(view.options(name)) for name in CHOICES},
    }


@router.get("/{name}", response=dict[str, Any])
def get_comparison_chart(
    request: HttpRequest, name: str, looking: Query[Looking]
) -> HttpResponseBase:
    """One chart or table: as columns, as a Plotly figure, or as a CSV or LaTeX file."""
    view = view_of(request)
    panel = panel_for(view, name)
    if looking.format == "figure":
        return JsonResponse(panel.figure(view))
    if looking.format != "json":
        return file_of(view, name, looking.format)
    data = panel.data(view)
    if sum(map(len, data.values())) > MAX_VALUES:
        raise HttpError(413, f"This chart has over {MAX_VALUES:,} values. Ask for format=csv.")
    return as_json(data)


def _rows(data: Data) -> list[dict[str, Any]]:
    columns = json_safe(data)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
