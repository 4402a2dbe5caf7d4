"""Keeps the characters that are not text out of every view.

They are dropped from what people type or paste, where nobody can see them. A program that sends
them as JSON is told where they are.
"""

from typing import Any

from django.http import Http404, HttpRequest, QueryDict
from django.utils.deprecation import MiddlewareMixin
from ninja.parser import Parser

from engine.text import NOT_TEXT, read_json
from evoweb import memory_budget

MEMORY_A_BYTE = 16  # of JSON, once it is Python objects


class TextMiddleware(MiddlewareMixin):
    def process_request(self, request: Any) -> None:
        if NOT_TEXT.search(request.path_info):
            raise Http404
        request.GET = _cleaned(request.GET)
        request.COOKIES = {name: _clean(value) for name, value in request.COOKIES.items()}

    def process_view(self, request: Any, view: Any, *_: Any) -> None:
        # The API reads its own forms, after the token, and has its own replies to faults in them.
        if request.method == "POST" and not getattr(view, "csrf_exempt", False):
            request.POST = _cleaned(request.POST)


class TextParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        memory_budget.reserve(MEMORY_A_BYTE * len(request.body))
        return read_json(request.body)

    def parse_querydict(self, data: Any, list_fields: list[str], request: HttpRequest) -> Any:
        cleaned = _cleaned(data) if isinstance(data, QueryDict) else data
        return super().parse_querydict(cleaned, list_fields, request)


def _cleaned(given: QueryDict) -> QueryDict:
    cleaned = QueryDict(mutable=True)
    for key, values in given.lists():
        cleaned.setlist(_clean(key), list(map(_clean, values)))
    return cleaned


def _clean(text: str) -> str:
    return NOT_TEXT.sub("", text)
