"""What the Experiment page's buttons post. Each comes back to the view that it was pressed in."""

from collections.abc import Callable

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import escape
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from engine.errors import InputError
from engine.spec import stored_spec
from evoweb.access import owned
from evoweb.charts.schema_names import written_out
from evoweb.experiments import actions, labels
from evoweb.experiments.models import Experiment, Run
from evoweb.typed_numbers import read_count


def _more(posted: QueryDict) -> tuple[int, str]:
    """The number, and the key that makes a double click act once."""
    return read_count(posted.get("more", ""), "more"), posted.get("key", "")


BUTTONS: dict[str, Callable[[Experiment, QueryDict], object]] = {
    "pause": lambda experiment, _: actions.pause(experiment),
    "resume": lambda experiment, _: actions.resume(experiment),
    "retry": lambda experiment, _: actions.retry(experiment),
    "cancel": lambda experiment, _: actions.cancel(experiment),
    "baseline": lambda experiment, _: actions.add_baseline(experiment),
    "remove-baseline": lambda experiment, _: actions.remove_baseline(experiment),
    "unfollow": lambda experiment, posted: actions.remove_schema(
        experiment, posted.get("schema", "")
    ),
    "rename": lambda experiment, posted: actions.rename(experiment, posted.get("name", "")),
    "describe": lambda experiment, posted: labels.describe(
        experiment, posted.get("notes"), posted.getlist("tags")
    ),
    "extend": lambda experiment, posted: actions.extend(experiment, *_more(posted)),
    "replicate": lambda experiment, posted: actions.add_replicates(experiment, *_more(posted)),
}


@require_POST
def act(request: HttpRequest, pk: str, action: str) -> HttpResponse:
    experiment = owned(request, Experiment, pk)
    if action not in BUTTONS:
        raise Http404("There is no such action.")
    try:
        BUTTONS[action](experiment, request.POST)
    except InputError as error:
        messages.error(request, f"Could not {action.replace('-', ' the ')}. {error}")
    return _back(request, experiment, action)


@require_POST
def delete(request: HttpRequest, pk: str) -> HttpResponse:
    experiment = owned(request, Experiment, pk)
    actions.delete(experiment)
    messages.success(request, f"Deleted “{experiment}”.")
    return redirect("home")


@require_POST
def add_schema(request: HttpRequest, pk: int) -> HttpResponse:
    """Posted by htmx, so that a refusal stands beside the input and keeps what was typed."""
    run = owned(request, Run, pk)
    spec, typed = stored_spec(run.spec), request.POST.get("schema", "")
    try:
        if spec.method == "ga":
            typed = written_out(typed, spec.problem.bits)  # type: ignore[attr-defined]
        schema = spec.schema_text(typed)
        actions.add_schema(run, schema)
    except InputError as error:
        return HttpResponse(escape(error.reason[:1].upper() + error.reason[1:]))
    view = QueryDict(request.POST.get("view", ""), mutable=True)
    view["tab"], view["schema"] = "schemas", schema
    return HttpResponseClientRedirect(f"{run.experiment.get_absolute_url()}?{view.urlencode('*')}")


def _back(request: HttpRequest, experiment: Experiment, action: str) -> HttpResponse:
    """To the same view, without the schema or the run that the action has removed."""
    if request.POST.get("from") == "queue":
        return redirect("queue")
    view = QueryDict(request.POST.get("view", ""), mutable=True)
    if request.POST.get("from") == "compare":
        return redirect(reverse("compare", query=view))
    if action == "unfollow":
        view.pop("schema", None)
    run = view.get("run", "")
    if run and not (run.isdecimal() and experiment.runs.filter(pk=run[:18]).exists()):
        for key in ("run", "generation"):
            view.pop(key, None)
    return redirect(experiment.get_absolute_url() + (f"?{view.urlencode()}" if view else ""))
