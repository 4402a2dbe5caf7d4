from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evoweb.access import owned
from evoweb.experiments.batch_form import BatchInputs
from evoweb.experiments.definitions import Definition
from evoweb.experiments.forms import ExperimentForm
from evoweb.experiments.models import Experiment
from evoweb.presets.views import preset_named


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
        return ExperimentForm.like(request, owned(request, Experiment, request.GET["clone"]))
    if "preset" in request.GET:
        preset = preset_named(request.GET["preset"])
        batch = BatchInputs.showing(Definition(preset.spec, preset.sweep, None, preset.replicates))
        return ExperimentForm(request.user, preset.spec, preset.title, batch=batch)
    return ExperimentForm.from_inputs(request, request.GET)
