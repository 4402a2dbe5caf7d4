"""From a request to a comparison. Pages, files and the API all get theirs here."""

from django.http import HttpRequest

from engine.errors import InputError
from evoweb.access import readable_many
from evoweb.comparing.arms import Chosen
from evoweb.comparing.comparison import compare
from evoweb.comparing.view import CHOICES, View
from evoweb.experiments.models import Experiment, Run

KINDS = ("experiment", "arm", "run")
MAX_CHOSEN = 1000


def chosen(request: HttpRequest) -> Chosen:
    ids = {kind: request.GET.getlist(kind) for kind in KINDS}
    if not 0 < sum(map(len, ids.values())) <= MAX_CHOSEN:
        raise InputError(f"choose 1 to {MAX_CHOSEN:,} experiments, arms or runs.", "experiment")
    experiments = Experiment.objects.select_related("dataset").defer("spec", "sweep")
    runs = Run.objects.select_related("experiment__dataset").defer("spec", "summary", "versions")
    return Chosen(
        tuple(readable_many(request, experiments, ids["experiment"])),
        tuple(readable_many(request, runs, ids["arm"])),
        tuple(readable_many(request, runs, ids["run"])),
    )


def view_of(request: HttpRequest, what: Chosen | None = None) -> View:
    comparison = compare(what or chosen(request), request.GET.get("measure", ""))
    return View(comparison, {name: request.GET.get(name, "") for name in CHOICES})
