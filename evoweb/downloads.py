"""Files to download."""

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from evoweb.charts.chart import Data
from evoweb.charts.export import csv_pieces
from evoweb.charts.latex import latex_pieces

TYPES = {"csv": "text/csv", "tex": "application/x-tex"}


def file_name(stem: str, ending: str) -> str:
    return (slugify(stem.replace(".", " "), allow_unicode=True)[:80] or "evoweb") + ending


def attachment(content: bytes | str, name: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})


def as_download(
    data: Data, name: str, form: str, headings: list[str] | None = None
) -> StreamingHttpResponse:
    """A chart's or a table's data."""
    if form not in TYPES:
        raise Http404("A table is offered as csv or tex.")
    headers = {
        "Content-Type": f"{TYPES[form]}; charset=utf-8",
        "Content-Disposition": content_disposition_header(True, f"{name}.{form}"),
    }
    pieces = csv_pieces(data) if form == "csv" else latex_pieces(data, headings)
    return StreamingHttpResponse(pieces, headers=headers)
