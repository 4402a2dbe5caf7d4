"""A form's address gets opened as a page: from the history, a bookmark, or after signing in."""

from pathlib import PurePosixPath

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin


class BackToTheFormMiddleware(MiddlewareMixin):
    """Leads to the nearest page above that address, which is where the form is."""

    def process_response(self, request: HttpRequest, reply: HttpResponse) -> HttpResponse:
        if reply.status_code != 405 or request.method != "GET" or request.path.startswith("/api/"):
            return reply
        above = (f"{folder}/" for folder in PurePosixPath(request.path).parents)
        return redirect(next(filter(is_valid_path, above), "/"))
