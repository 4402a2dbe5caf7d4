"""The Compare page, a batch's own page, and what they fetch."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from engine.errors import InputError
from evoweb.access import link_of
from evoweb.charts.best_point import best_point
from evoweb.charts.drawing import number
from evoweb.comparing.arms import Arm
from evoweb.comparing.choosing import choices_made, chosen, file_of, panel_for, view_of
from evoweb.comparing.conclusion import against_baseline, caveats, conclusion, replicates_lacking
from evoweb.comparing.measures import MEASURES, TO_SOLVE, measure_for
from evoweb.comparing.panels import available
from evoweb.comparing.stored import KINDS, Chosen, StoredComparison
from evoweb.comparing.tables import Table, arm_row
from evoweb.comparing.view import CHOICES, View
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.labels import matching
from evoweb.experiments.models import Experiment
from evoweb.jobs.models import Status
from evoweb.jobs.queue import progress_of
from evoweb.jobs.wakeups import worker_alive
from evoweb.sharing.models import ComparisonLink

PAGE_SIZE = 20
LISTED = ("arms", "runs")  # the page makes these itself, with links and boxes to tick

Viewer = Callable[..., HttpResponseBase]


def refusing(view: Viewer) -> Viewer:
    @wraps(view)
    def wrapped(*arguments: Any, **named: Any) -> HttpResponseBase:
        try:
            return view(*arguments, **named)
        except InputError as error:
            return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)

    return wrapped


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    asked = {(kind, pk) for kind in KINDS for pk in request.GET.getlist(kind)}
    link = link_of(request)
    if not asked and (opens_at := getattr(link, "query", "")):
        return redirect(f"{request.path}?{opens_at}")
    context: dict[str, Any] = {}
    try:
        if asked:
            if not (what := chosen(request, skip_missing=True)).query:
                raise Http404("There is nothing left of this comparison.")
            context = _context(request, view_of(request, what), what.query)
            context |= {"asked": what.query, "missing": len(asked) - len(what.query)}
    except InputError as error:
        context["refusal"] = error
    if not link:
        context |= _picker(request)
    return render(
        request, "comparing/compare.html", context, status=400 if "refusal" in context else 200
    )


@refusing
def batch(request: HttpRequest, heading: dict[str, Any]) -> HttpResponse:
    """`heading` is the Experiment page's context, whose top this page shares."""
    experiment = heading["experiment"]
    view = view_of(request, Chosen(whole=(experiment,)))
    paused = (run.error for run in view.comparison.runs if run.status == Status.PAUSED)
    context = heading | _context(request, view, [("experiment", str(experiment.pk))])
    varied = {"method", "problem", "problem.name", TABLE_KEY}.intersection(experiment.sweep)
    context["has_one_subject"] = not varied
    context |= {"progress": heading["active"] and progress_of(experiment)}
    return render(request, "comparing/batch.html", context | {"pause_reason": next(paused, "")})


@require_safe
@refusing
def figures(request: HttpRequest) -> HttpResponse:
    view = view_of(request)
    names = dict.fromkeys(request.GET.getlist("chart"))
    return JsonResponse({"figures": {name: panel_for(view, name).figure(view) for name in names}})


@require_safe
@refusing
def download(request: HttpRequest, name: str, form: str) -> HttpResponseBase:
    view = view_of(request)
    return file_of(view, name, form)


def _context(request: HttpRequest, view: View, asked: list[tuple[str, str]]) -> dict[str, Any]:
    comparison = view.comparison
    assert isinstance(comparison, StoredComparison)
    panels = {name: panel for name, panel in available(view).items() if name not in LISTED}
    measures = {
        name: measure_for(name, comparison.arms).label
        for name in [*comparison.values, comparison.measure_name]
    }
    return {
        "comparison": comparison,
        "selection": urlencode(asked),
        "query": urlencode(asked + choices_made(request, view)),
        "conclusion": comparison.once("conclusion", lambda: conclusion(comparison)),
        "against_baseline": against_baseline(comparison),
        "caveats": comparison.once("caveats", lambda: caveats(comparison)),
        "lacking": [] if link_of(request) else _lacking(comparison),
        "no_worker": comparison.is_busy and not link_of(request) and not worker_alive(),
        "selects": [
            _select("measure", "Compare by", measures, comparison.measure_name),
            _choice(view, "on"),
        ],
        "panels": [
            (name, panel, isinstance(panel, Table), [_choice(view, key) for key in panel.choices])
            for name, panel in panels.items()
        ],
        "panel_names": " ".join(panels),
        "has_success": comparison.some_solved,
        "arms": _arms(request, view),
        "runs": _runs(request, view),
    }


def _lacking(comparison: StoredComparison) -> list[tuple[Experiment, int]]:
    """Each experiment that has too few replicates for a conclusion, and how many more it needs."""
    lacking = []
    for each in comparison.experiments[:PAGE_SIZE]:
        needed = comparison.replicates_needed(each)
        more = needed and replicates_lacking(comparison, _whole_arms(comparison, each), needed)
        if more and not each.lost_its_table:
            lacking.append((each, more))
    return lacking


def _whole_arms(comparison: StoredComparison, experiment: Experiment) -> list[Arm]:
    return [arm for arm in comparison.contenders if arm.experiment is experiment and not arm.alone]


def _choice(view: View, name: str) -> dict[str, Any]:
    return _select(name, CHOICES[name], view.options(name), view.choice(name))


def _select(name: str, label: str, options: dict[str, str], current: str) -> dict[str, Any]:
    return {"name": name, "label": label, "options": options, "current": current}


def _arms(request: HttpRequest, view: View) -> Any:
    page: Any = Paginator(view.comparison.in_order, PAGE_SIZE).get_page(request.GET.get("arms"))
    page.rows = []
    for arm in page:
        row = arm_row(view.comparison, arm)
        measure = view.comparison.measure_of([arm])
        shown = {key: number(row[key]) for key in ("runs", "counted", "failed")}
        shown |= {key: measure.text(row[key]) for key in ("median", "mean")}
        ends = dict.fromkeys(measure.text(row[key]) for key in ("lower_quartile", "upper_quartile"))
        shown["middle_half"] = " to ".join(ends)
        shown["success_rate"] = f"{row['success_rate']:.0%}" if "success_rate" in row else "–"
        shown["expected_running_time"] = MEASURES[TO_SOLVE].text(row.get("expected_running_time"))
        page.rows.append((arm, shown))
    return page


def _runs(request: HttpRequest, view: View) -> Any:
    """Failed runs come first, so that they are seen."""
    every = [(arm, run) for arm in view.comparison.arms for run in arm.runs]
    every.sort(key=lambda pair: pair[1].status != Status.FAILED)
    page: Any = Paginator(every, PAGE_SIZE).get_page(request.GET.get("runs"))
    values, measure_of = view.comparison.judge.values, view.comparison.measure_of
    page.rows = [
        (arm, run, measure_of([arm]).text(values.get(run.pk)), best_point(run.summary))
        for arm, run in page
    ]
    return page


def _picker(request: HttpRequest) -> dict[str, Any]:
    search = request.GET.get("q", "").replace("\0", "").strip()[:200]
    own = matching(Experiment.objects.filter(owner=request.user.pk), search)
    offered = list(own.listed().defer("spec", "sweep")[: PAGE_SIZE + 1])
    ticked = set(request.GET.getlist("experiment"))
    return {
        "search": search,
        "has_links": ComparisonLink.objects.live().filter(owner=request.user.pk).exists(),
        "offered": [item for item in offered[:PAGE_SIZE] if str(item.pk) not in ticked],
        "has_more": len(offered) > PAGE_SIZE,
    }
