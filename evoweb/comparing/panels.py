"""The charts and tables of a comparison, in the order of the page."""

from django.http import Http404, StreamingHttpResponse

from engine.settings import suggest
from evoweb.comparing import curves, outcomes, tables
from evoweb.comparing.view import Panel, View
from evoweb.downloads import as_download

PANELS: dict[str, Panel] = {
    "curves": curves.MedianCurves(),
    "distributions": outcomes.Distributions(),
    "success": outcomes.Success(),
    "response": outcomes.Response(),
    "heat_map": outcomes.HeatMap(),
    "single_runs": curves.SingleRuns(),
    "price": curves.MeanPrice(),
    "schema": curves.MeanSchema(),
    "tests": tables.Tests(),
    "settings": tables.Settings(),
    "arms": tables.Arms(),
    "runs": tables.Runs(),
}


def available(view: View) -> dict[str, Panel]:
    return {name: panel for name, panel in PANELS.items() if panel.applies(view)}


def file_of(view: View, name: str, form: str) -> StreamingHttpResponse:
    panel = panel_for(view, name)
    data = panel.data(view)
    headings = [panel.heading(key) for key in data] if isinstance(panel, tables.Table) else None
    return as_download(data, f"comparison-{name}", form, headings)


def panel_for(view: View, name: str) -> Panel:
    if name not in PANELS or not PANELS[name].applies(view):
        raise Http404(f"This comparison has no such chart. {suggest(name, available(view))}")
    return PANELS[name]
