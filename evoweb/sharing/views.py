"""The Share page, the gallery, and a reader's way to a copy of their own."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from engine.errors import InputError
from evoweb import charts
from evoweb.access import owned, readable
from evoweb.audience import Audience, showing_to
from evoweb.comparing.measures import MEASURES
from evoweb.comparing.view import CHOICES
from evoweb.datasets.models import Dataset
from evoweb.datasets.views import chosen_tables
from evoweb.experiments import stored
from evoweb.experiments.models import Experiment
from evoweb.sharing import actions, visitors
from evoweb.sharing.models import Link
from evoweb.sharing.report import report_file

GALLERY_PAGE = 24


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def share(request: HttpRequest, pk: str) -> HttpResponse:
    """`view` is the query of the page that the owner came from: its tab, generation and run."""
    experiment = owned(request, Experiment, pk)
    if request.method == "POST":
        _make_link(request, experiment)
        return redirect(request.get_full_path())
    view = _view(request).urlencode()
    links = [
        (link, request.build_absolute_uri(link.get_absolute_url()) + (view and f"?{view}"))
        for link in experiment.links.order_by("-in_gallery", "-created")
    ]
    context = {
        "experiment": experiment,
        "view": view,
        "opens_at": _view(request).dict(),
        "links": links,
        "is_listed": any(link.in_gallery for link, _ in links),
        "is_local": is_local(request),
        "withheld": _withheld_charts(experiment) if experiment.table_count else [],
    }
    return render(request, "sharing/share.html", context)


def _make_link(request: HttpRequest, experiment: Experiment) -> None:
    with_table, in_gallery = (name in request.POST for name in ("with_table", "in_gallery"))
    label = request.POST.get("label", "")
    try:
        actions.share(experiment, label, with_table, in_gallery, request.POST.get("key", ""))
    except InputError as error:
        messages.error(request, f"Could not share. {error}")


def is_local(request: HttpRequest) -> bool:
    """Whether links made for this request open only on this machine."""
    return request.get_host().startswith(("127.", "localhost", "[::1]"))


def _withheld_charts(experiment: Experiment) -> list[str]:
    run = experiment.runs.all()[0]
    whole = stored.result(run)
    with showing_to(Audience(is_owner=False, sees_rows=False)):
        reduced = stored.result(run)
    if whole is None or reduced is None:
        return []
    shown = charts.available(reduced)
    return [chart.title for name, chart in charts.available(whole).items() if name not in shown]


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    link = owned(request, Link, pk)
    link.delete()
    messages.success(request, "The link no longer works.")
    page = reverse("sharing:share", args=[link.experiment_id])
    return redirect(f"{page}?{request.GET.urlencode()}".rstrip("?"))


@require_safe
def report(request: HttpRequest, pk: str) -> HttpResponseBase:
    experiment, view = readable(request, Experiment, pk), _view(request)
    run = readable(request, experiment.runs.all(), view["run"]) if "run" in view else None
    step = view.get("generation") or view.get("round") or ""
    wanted = int(step) if step.isdecimal() and len(step) < 19 else None
    choices = {name: view.get(name, "") for name in CHOICES}
    if (measure := view.get("measure", "")) in MEASURES:
        choices["measure"] = measure
    return report_file(experiment, run, wanted, "table" in request.GET, choices)


@login_not_required
@require_safe
def gallery(request: HttpRequest) -> HttpResponseBase:
    def page() -> HttpResponse:
        search = request.GET.get("q", "").strip()[:200]
        found = Paginator(actions.gallery(search), GALLERY_PAGE).get_page(request.GET.get("page"))
        return render(request, "sharing/gallery.html", {"search": search, "page": found})

    return visitors.rationed(request, page)


@require_http_methods(["GET", "HEAD", "POST"])
def clone(request: HttpRequest, secret: str) -> HttpResponse:
    link = actions.link_with(secret)
    context: dict[str, Any] = {
        "shared": link,
        "original": link.experiment,
        "tables": Dataset.objects.owned_by(request.user).ready().newest_versions(),
    }
    if request.method == "POST":
        try:
            tables, key = chosen_tables(request), request.POST.get("key", "")
            return redirect(actions.clone(link, request.user, *tables, idempotency_key=key))
        except InputError as error:
            context["refusal"] = error
    return render(request, "sharing/clone.html", context)


def _view(request: HttpRequest) -> QueryDict:
    return QueryDict(request.GET.get("view", ""))
