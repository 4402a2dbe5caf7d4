from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evoweb.experiments.labels import matching
from evoweb.experiments.models import Experiment
from evoweb.experiments.wording import scores
from evoweb.jobs.compiling import live_workers
from evoweb.jobs.models import ACTIVE
from evoweb.presets import CLASSICS
from evoweb.presets.catalogue import CATALOGUE

PAGE_SIZE = 12


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    search = request.GET.get("q", "").strip()[:200]
    found = Experiment.objects.listed().filter(owner=request.user.pk).defer("spec", "sweep")
    found = matching(found, search).defer("notes").prefetch_related("tags")
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(item, scores(getattr(item, "summary", None) or {})[:1]) for item in page]
    busy = any(item.status in ACTIVE for item in page)
    context = {
        "search": search,
        "page": page,
        "rows": rows,
        "busy": busy,
        "no_worker": busy and not live_workers(request),
        "classics": {} if search or page.number > 1 else CLASSICS,
        "catalogue": CATALOGUE,
    }
    return render(request, "experiments/home.html", context)
