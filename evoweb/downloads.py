"""Files to download."""

from collections.abc import Iterable, Mapping
from itertools import chain

import numpy as np
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.encoding import force_bytes
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from evoweb import memory_budget
from evoweb.charts.chart import Data
from evoweb.charts.export import csv_pieces, json_pieces, row_count
from evoweb.charts.latex import latex_pieces

TYPES = {"csv": "text/csv", "tex": "application/x-tex"}
STREAMED_BYTES = 2**20


def file_name(stem: str, ending: str) -> str:
    return (slugify(stem.replace(".", " "), allow_unicode=True)[:80] or "evoweb") + ending


def sent(pieces: Iterable[bytes | str], content_type: str) -> HttpResponseBase:
    """A short reply whole, and a long one as it is written."""
    rest, beginning = map(force_bytes, pieces), bytearray()
    for piece in rest:
        beginning += piece
        if len(beginning) > STREAMED_BYTES:
            return StreamingHttpResponse(chain([bytes(beginning)], rest), content_type)
    return HttpResponse(bytes(beginning), content_type)


def attachment(
    content: str | Iterable[bytes | str], name: str, content_type: str
) -> HttpResponseBase:
    reply = (
        HttpResponse(content, content_type)
        if isinstance(content, str)
        else sent(content, content_type)
    )
    reply["Content-Disposition"] = content_disposition_header(True, name) or ""
    return reply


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
    _reserve_for(data)
    pieces = csv_pieces(data) if form == "csv" else latex_pieces(data, headings)
    return StreamingHttpResponse(pieces, headers=headers)


def as_json(data: Mapping[str, np.ndarray]) -> HttpResponseBase:
    """Columns, as an object of lists."""
    _reserve_for(data)
    return sent(json_pieces(data), "application/json")


def _reserve_for(data: Mapping[str, np.ndarray]) -> None:
    """Streaming takes little memory, but a long reply is worth making once for all who ask."""
    memory_budget.reserve(8 * len(data) * row_count(data))
