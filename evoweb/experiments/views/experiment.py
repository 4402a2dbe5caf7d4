"""The Experiment page. It holds the charts' frames, and the browser fetches their figures."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from engine.result import Result
from engine.spec import SHUFFLES, stored_spec
from evoweb import charts
from evoweb.access import readable
from evoweb.audience import audience
from evoweb.charts.schema_names import followed_schemas
from evoweb.comparing.arms import describe
from evoweb.comparing.views import batch
from evoweb.experiments import replays, stored
from evoweb.experiments.formula_choice import summary_of
from evoweb.experiments.models import Experiment, Run, overall_status
from evoweb.experiments.offers import offers
from evoweb.experiments.scenes import revision_of
from evoweb.experiments.views import polling
from evoweb.experiments.wording import facts, rough_duration
from evoweb.jobs.models import ACTIVE, Status
from evoweb.jobs.wakeups import worker_alive

REMARKS = ["error_rows", "model_rows"]  # sentences in a summary
RUNS_OFFERED = 200  # around the one shown


@require_safe
def experiment(request: HttpRequest, pk: str) -> HttpResponseBase:
    experiment = readable(request, Experiment.objects.select_related("dataset"), pk)
    state, (seen_state, seen_layout) = polling.state_of(experiment), polling.seen(request)
    if state == seen_state:
        return HttpResponse(status=204)
    context = _context(request, experiment)
    layout = polling.digest([[list(tab) for tab in context["tabs"].values()], context["schemas"]])
    if context["is_batch"] and not request.GET.keys() & {"run", "tab"}:
        reply = batch(request, context)
    else:
        context["has_charts"] = layout == seen_layout
        reply = render(request, "experiments/experiment.html", context)
    reply[polling.HEADER] = f"{state}-{layout}"
    return reply


def _context(request: HttpRequest, experiment: Experiment) -> dict[str, Any]:
    # These come first. A page that is not busy stops updating, so its results must be the last.
    counts, is_owner = experiment.run_counts(), audience().is_owner
    active = any(counts[status] for status in ACTIVE)
    busy = active or (is_owner and replays.is_filling_in(experiment))
    run = _chosen_run(request, experiment)
    result = stored.result(run)
    jobs = replays.schema_jobs(run) if is_owner else []
    settings, summary = stored_spec(run.spec), summary_of(run)
    return {
        "experiment": experiment,
        "status": overall_status(counts),
        "counts": dict(counts),
        "active": active,
        "busy": busy,
        "no_worker": busy and is_owner and not worker_alive(),
        "is_batch": bool(experiment.sweep) or experiment.replicates > 1,
        "run": run,
        "other_failure": _other_failure(run) if counts[Status.FAILED] else None,
        "has_steps": run.status != Status.FINISHED or bool(result and len(result.steps) > 1),
        "runs": _runs_near(run) if counts.total() > 1 else [],
        "settings": settings,
        "spec_json": json.dumps(run.spec, indent=2, ensure_ascii=False),
        "facts": facts(summary, run.seconds),
        "estimate": rough_duration(experiment.estimate),
        "summary": summary,
        "remarks": [summary[key] for key in REMARKS if summary.get(key)] + _same_rows(run),
        "offers": offers(experiment, run) if is_owner else {},
        "schema_jobs": jobs,
        "schemas": followed_schemas(result) if result else [],
        "tabs": _tabs(run, result) if result else {},
        "state": _state(run, result) if result else {},
    }


def _same_rows(run: Run) -> list[str]:
    """A generated table is drawn anew from the whole seed."""
    if run.summary.get("test_error") is None or "test_rows" in (run.spec.get("problem") or {}):
        return []
    return [
        "Every method is scored on these same test rows, given this table, this validation and a "
        f"seed that ends in {run.seed % SHUFFLES:04}."
    ]


def _chosen_run(request: HttpRequest, experiment: Experiment) -> Run:
    if "run" in request.GET:
        return readable(request, experiment.runs.all(), request.GET["run"])
    return experiment.runs.all()[0]


def _other_failure(run: Run) -> int | None:
    if run.status == Status.FAILED:
        return None
    return run.experiment.runs.filter(status=Status.FAILED).values_list("pk", flat=True).first()


def _runs_near(run: Run) -> list[tuple[Run, str]]:
    runs = run.experiment.runs.defer("spec", "summary", "versions")
    first = max(0, runs.filter(pk__lt=run.pk).count() - RUNS_OFFERED // 2)
    return [(other, describe(other.arm)) for other in runs[first : first + RUNS_OFFERED]]


def _tabs(run: Run, result: Result) -> dict[str, Any]:
    tabs = charts.by_tab(result, run.arm)
    if "task" in result.summary and not result.rows_withheld:  # predictions need the tab
        tabs.setdefault("model", {})
    return tabs


def _state(run: Run, result: Result) -> dict[str, Any]:
    """What the page's script needs. The slider stops where no replay is needed."""
    formulas = len(result.report.get("front", {}).get("formulas", {}).get("kinds", ()))
    return {
        "formulas": formulas,
        "formulaUrl": audience().is_owner and reverse("predictions:formula", args=[run.pk]),
        "revision": revision_of(run),
        "stepName": result.settings.step_name,
        "first": int(result.steps[0]),
        "last": int(result.steps[-1]),
        "stops": stored.kept_steps(run) or list(result.steps),
        "canReplay": audience().is_owner and not run.replay_error and not run.lost_its_table,
        "figuresUrl": reverse("figures", args=[run.pk]),
        "replayUrl": reverse("replay", args=[run.pk]),
    }
