"""One HTML file with an experiment's charts and the scripts that draw them. It needs no network."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.utils import timezone

from engine.spec import stored_spec
from evoweb import charts
from evoweb.audience import audience, showing_to
from evoweb.charts.chart import Caption, Figure
from evoweb.charts.schema_names import followed_schemas
from evoweb.comparing import panels
from evoweb.comparing.conclusion import against_baseline, caveats, conclusion
from evoweb.comparing.stored import Chosen, compare
from evoweb.comparing.tables import Table
from evoweb.comparing.view import View
from evoweb.downloads import attachment, file_name
from evoweb.experiments import stored
from evoweb.experiments.formula_choice import summary_of
from evoweb.experiments.models import Experiment, Run
from evoweb.experiments.scenes import scene_of
from evoweb.experiments.wording import facts

MAX_SUBJECTS = 8  # problems or tables of a batch that get charts of their own
ASSETS = {
    "style": "evoweb/site.css",
    "site": "evoweb/site.js",
    "plotly": "plotly/plotly.min.js",
    "figures": "evoweb/figures.js",
    "keys": "evoweb/plot-keys.js",
    "report": "evoweb/report.js",
}


def report_file(
    experiment: Experiment,
    run: Run | None,
    step: int | None,
    with_rows: bool,
    choices: dict[str, str] | None = None,
) -> HttpResponseBase:
    """A batch's comparison; then one run, by default the first, at the nearest kept step.

    `choices` are the comparison's, such as its measure.
    """
    run = run or experiment.runs.all()[0]
    sees_rows = audience().sees_rows and (with_rows or not experiment.table_count)
    with showing_to(replace(audience(), is_owner=False, sees_rows=sees_rows)):
        context = {
            "experiment": experiment,
            "counts": dict(experiment.run_counts()),
            "run": run,
            "settings": stored_spec(run.spec),
            "facts": facts(summary := summary_of(run), run.seconds),
            "summary": summary,
            "spec_json": json.dumps(run.spec, indent=2, ensure_ascii=False),
            "sees_rows": sees_rows,
            "made": timezone.now(),
            "assets": _assets(),
        }
        context |= _charts(run, step) | _comparison(experiment, choices or {})
        page = render_to_string("sharing/report.html", context)
    return attachment(page, file_name(experiment.name, ".html"), "text/html; charset=utf-8")


def _comparison(experiment: Experiment, choices: dict[str, str]) -> dict[str, Any]:
    if not experiment.sweep and experiment.replicates == 1:
        return {}
    comparison = compare(Chosen(whole=(experiment,)), choices.get("measure", ""))
    shown: list[tuple[str, str, Any]] = []
    figures = {}
    for subject in list(comparison.groups)[:MAX_SUBJECTS]:
        view = View(comparison, choices | {"on": subject})
        for name, panel in panels.available(view).items():
            is_table = isinstance(panel, Table)  # which covers every subject
            key = f"batch-{name}-{'' if is_table else subject}"
            if key not in figures and name != "runs":
                figures[key] = panel.figure(view)
                shown.append((key, "" if is_table else subject, panel))
    return {
        "conclusion": conclusion(comparison),
        "against_baseline": against_baseline(comparison),
        "caveats": caveats(comparison),
        "panels": [each for each in shown if not _is_empty(figures[each[0]])],
        "panels_not_drawn": _reasons({key: panel for key, _, panel in shown}, figures),
        "batch_figures": _drawn(figures),
        "subjects_left_out": max(0, len(comparison.groups) - MAX_SUBJECTS),
    }


def _charts(run: Run, step: int | None) -> dict[str, Any]:
    if run.step is None:
        return {}
    scene = replace(scene_of(run, None, None, None), complete=False)
    if step is not None:
        stops = stored.kept_steps(run) or scene.result.steps
        scene = replace(scene, step=min(stops, key=lambda stop: abs(stop - step)))
    tabs = charts.by_tab(scene.result, run.arm)
    figures = {name: chart.figure(scene) for tab in tabs.values() for name, chart in tab.items()}
    return {
        "step": scene.step,
        "schema": next(iter(followed_schemas(scene.result).values()), None),
        "tabs": [
            (
                title,
                {n: c for n, c in tab.items() if not _is_empty(figures[n])},
                _reasons(tab, figures),
            )
            for title, tab in tabs.items()
        ],
        "figures": _drawn(figures),
    }


def _is_empty(figure: Figure) -> bool:
    """A page keeps such a chart's frame, for other steps. A report has only the one."""
    return not (figure["data"] or figure["layout"].get("meta", {}).get("equations"))


def _drawn(figures: dict[str, Figure]) -> dict[str, Figure]:
    return {name: figure for name, figure in figures.items() if not _is_empty(figure)}


def _reasons(captions: Mapping[str, Caption], figures: dict[str, Figure]) -> dict[str, list[str]]:
    """The titles of the charts that have nothing to show, by the reason."""
    titles: dict[str, list[str]] = {}
    for name, caption in captions.items():
        if _is_empty(figures[name]):
            titles.setdefault(figures[name]["layout"]["meta"]["note"], []).append(caption.title)
    return titles


@cache
def _assets() -> dict[str, str]:
    return {name: Path(str(finders.find(path))).read_text("utf-8") for name, path in ASSETS.items()}
