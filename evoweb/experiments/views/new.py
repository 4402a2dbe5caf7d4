from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evoweb.access import owned
from evoweb.experiments import actions
from evoweb.experiments.batch_form import BatchInputs
from evoweb.experiments.forms import ExperimentForm
from evoweb.experiments.models import Experiment
from evoweb.experiments.presets import PRESETS, Preset


def new(request: HttpRequest) -> HttpResponse:
    """A post that carries `edit` only asks for the form again, with fresh defaults."""
    if request.method != "POST":
        return render(request, "experiments/new.html", {"form": _first_form(request)})
    form = ExperimentForm.from_inputs(request, request.POST)
    if "edit" not in request.POST and (experiment := form.submit()):
        return redirect(experiment)
    return render(request, "experiments/new.html", {"form": form})


def _first_form(request: HttpRequest) -> ExperimentForm:
    if "clone" in request.GET:
        return ExperimentForm.like(owned(request, Experiment, request.GET["clone"]))
    if "preset" in request.GET:
        preset = _preset(request.GET["preset"])
        batch = BatchInputs.showing(preset.sweep or {})
        return ExperimentForm(request.user, preset.spec, preset.title, batch=batch)
    return ExperimentForm.from_inputs(request, request.GET)


@require_POST
def start_preset(request: HttpRequest, name: str) -> HttpResponse:
    experiment = run_preset(request.user, name, request.POST.get("key", ""))
    return redirect(f"{experiment.get_absolute_url()}?tab={PRESETS[name].tab}")


def run_preset(owner: Any, name: str, key: str) -> Experiment:
    preset = _preset(name)
    experiment = actions.create(
        owner, preset.spec, name=preset.title, sweep=preset.sweep, idempotency_key=key
    )
    if preset.baseline:
        actions.add_baseline(experiment)
    return experiment


def _preset(name: str) -> Preset:
    if name not in PRESETS:
        raise Http404("There is no such preset.")
    return PRESETS[name]
