"""The API's sign-in, its errors, and its routers."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import Resolver404
from django.views.defaults import page_not_found
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer, django_auth

from engine.data.options import Ambiguous
from engine.errors import InputError
from evoweb.access import link_of
from evoweb.accounts.models import ApiToken
from evoweb.api import experiments, runs
from evoweb.api.refusals import refusal
from evoweb.offloading.pool import RETRY_SECONDS, Busy
from evoweb.request_text import TextParser
from evoweb.versions import VERSION


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := ApiToken.holder(token):
            request.user = user
        return user


def session_auth(request: HttpRequest) -> Any:
    """Pages may call the API too. A script with a bad token should hear of that, not of CSRF."""
    return django_auth(request) if request.user.is_authenticated else None


session_auth.csrf = True  # type: ignore[attr-defined]  # has the API page send its CSRF token

api = NinjaAPI(
    title="evoweb",
    version=VERSION,
    auth=[link_of, TokenAuth(), session_auth],
    parser=TextParser(),
    # The page would otherwise send the schema's address to a validator on another host.
    docs=Swagger(settings={"validatorUrl": None, "docExpansion": "list"}),
)


def api_urls() -> Any:
    urls: Any = api.urls
    for pattern in urls[0]:
        login_not_required(pattern.callback)
    return urls


def no_such_address(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The site's 404. A script gets it in the shape of the API's other errors."""
    if not request.path_info.startswith("/api/"):
        return page_not_found(request, exception)
    if not isinstance(exception, Resolver404):
        return refusal(404, str(exception) or "Not found.")
    hint = "None ends in a slash." if request.path.endswith("/") else "/api/docs lists them."
    return refusal(404, f"There is no such route. {hint}")


@api.exception_handler(InputError)
def bad_input(request: HttpRequest, error: InputError) -> HttpResponse:
    return refusal(422, str(error), error.field)


@api.exception_handler(Ambiguous)
def needs_a_choice(request: HttpRequest, error: Ambiguous) -> HttpResponse:
    return refusal(422, str(error), str(error.question["option"]), question=error.question)


@api.exception_handler(Busy)
def busy(request: HttpRequest, error: Busy) -> HttpResponse:
    reply = refusal(429, str(error))
    reply["Retry-After"] = str(RETRY_SECONDS)
    return reply


@api.exception_handler(ValidationError)
def bad_shape(request: HttpRequest, errors: ValidationError) -> HttpResponse:
    error = errors.errors[0]
    source, *path = map(str, error["loc"])
    field = ".".join(path[1:] if source == "body" else path)[:200] or source
    reason = "unknown key" if error["type"] == "extra_forbidden" else error["msg"]
    return refusal(422, f"{field}: {reason.replace('Input should', 'should')}.", field)


@api.exception_handler(AuthenticationError)
def not_signed_in(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    reply = refusal(401, "Send `Authorization: Bearer TOKEN`. `evoweb token` prints a token.")
    reply["WWW-Authenticate"] = "Bearer"
    return reply


@api.exception_handler(HttpError)
def refused(request: HttpRequest, error: HttpError) -> HttpResponse:
    if isinstance(error.__cause__, RequestDataTooBig):
        return refusal(413, "The request is too large: the limit is 16 MB.")
    if isinstance(error.__cause__, InputError):
        return bad_input(request, error.__cause__)
    cause = f": {error.__cause__}" if isinstance(error.__cause__, ValueError) else ""
    return refusal(error.status_code, f"{error}{cause}")


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return refusal(404, str(error) or "Not found.")


api.add_router("/datasets", "evoweb.datasets.api.router")
api.add_router("/experiments", experiments.router)
api.add_router("/runs", runs.router)
api.add_router("/runs", "evoweb.predictions.api.router")
api.add_router("/runs", "evoweb.api.charts.router")
api.add_router("/status", "evoweb.operations.status.router")

api.add_router("/comparison", "evoweb.comparing.api.router")
api.add_router("/comparison-links", "evoweb.sharing.comparisons.router")
api.add_router("/queue", "evoweb.jobs.views.router")
api.add_router("/account", "evoweb.accounts.api.router")
api.add_router("", "evoweb.api.presets.router")
api.add_router("", "evoweb.sharing.api.router")
api.add_router("", "evoweb.bundles.api.router")
