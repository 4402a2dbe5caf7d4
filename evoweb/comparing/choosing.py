"""From a request to a comparison and its charts. Pages, files and the API all get theirs here."""

from django.http import Http404, HttpRequest, StreamingHttpResponse

from engine.errors import InputError
from engine.settings import suggest
from evoweb.access import readable_many
from evoweb.comparing.panels import PANELS, available
from evoweb.comparing.stored import KINDS, Chosen, compare
from evoweb.comparing.tables import Table
from evoweb.comparing.view import CHOICES, Panel, View
from evoweb.downloads import as_download
from evoweb.experiments.models import Experiment, Run

MAX_CHOSEN = 1000


def chosen(request: HttpRequest, *, skip_missing: bool = False) -> Chosen:
    """A page can say that some are missing. A file or the API cannot, and gives 404."""
    ids = {kind: request.GET.getlist(kind) for kind in KINDS}
    if not 0 < sum(map(len, ids.values())) <= MAX_CHOSEN:
        raise InputError(f"choose 1 to {MAX_CHOSEN:,} experiments, arms or runs.", "experiment")
    experiments = Experiment.objects.select_related("dataset").defer("spec", "sweep")
    runs = Run.objects.select_related("experiment__dataset").defer(
        "spec", "summary", "versions", "experiment__spec", "experiment__sweep"
    )
    return Chosen(
        tuple(readable_many(request, experiments, ids["experiment"], skip_missing)),
        tuple(readable_many(request, runs, ids["arm"], skip_missing)),
        tuple(readable_many(request, runs, ids["run"], skip_missing)),
    )


def view_of(request: HttpRequest, what: Chosen | None = None) -> View:
    comparison = compare(what or chosen(request), request.GET.get("measure", ""))
    return View(comparison, {name: request.GET.get(name, "") for name in CHOICES})


def choices_made(request: HttpRequest, view: View) -> list[tuple[str, str]]:
    """The measure and the other choices in the request, as far as the comparison offers them."""
    made = [(key, text) for key, text in view.asked.items() if text and text in view.options(key)]
    return [("measure", view.comparison.measure_name)] * bool(request.GET.get("measure")) + made


def file_of(view: View, name: str, form: str) -> StreamingHttpResponse:
    panel = panel_for(view, name)
    data = panel.data(view)
    if form != "tex":
        return as_download(panel.for_csv(data), f"comparison-{name}", form)
    if not isinstance(panel, Table):
        return as_download(panel.for_reading(data, view), f"comparison-{name}", form)
    shown, headings = panel.as_shown(data, view)
    return as_download(shown, f"comparison-{name}", form, list(headings.values()))


def panel_for(view: View, name: str) -> Panel:
    if name not in PANELS or not PANELS[name].applies(view):
        raise Http404(f"This comparison has no such chart. {suggest(name, available(view))}")
    return PANELS[name]
