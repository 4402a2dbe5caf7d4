"""A chart's or a table's data as a file to download."""

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from evoweb.charts.chart import Data
from evoweb.charts.export import csv_pieces, latex_pieces

TYPES = {"csv": "text/csv", "tex": "application/x-tex"}


def as_download(
    data: Data, name: str, form: str, headings: list[str] | None = None
) -> StreamingHttpResponse:
    if form not in TYPES:
        raise Http404("A table is offered as csv or tex.")
    headers = {
        "Content-Type": f"{TYPES[form]}; charset=utf-8",
        "Content-Disposition": content_disposition_header(True, f"{name}.{form}"),
    }
    pieces = csv_pieces(data) if form == "csv" else latex_pieces(data, headings)
    return StreamingHttpResponse(pieces, headers=headers)
