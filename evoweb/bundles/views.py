from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from engine.errors import InputError
from evoweb.access import readable
from evoweb.bundles.importing import import_bundle
from evoweb.bundles.manifest import MAX_FILE_BYTES
from evoweb.bundles.reproduction import reproduction
from evoweb.bundles.writing import bundle_file
from evoweb.datasets.models import Dataset
from evoweb.datasets.views import chosen_tables
from evoweb.experiments.models import Experiment


@require_safe
def download(request: HttpRequest, pk: str) -> HttpResponseBase:
    experiment = readable(request, Experiment, pk)
    try:
        return bundle_file(experiment, with_table="table" in request.GET)
    except InputError as error:
        messages.error(request, f"Could not make the bundle: {error.reason}")
        return redirect(experiment)


@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        try:
            if "file" not in request.FILES:
                raise InputError("choose a bundle.", "file")
            file = request.FILES.getlist("file")[0]
            own, key = chosen_tables(request), request.POST.get("key", "")
            return redirect(import_bundle(request.user, file, *own, idempotency_key=key))
        except InputError as error:
            refusal = error
    tables = Dataset.objects.owned_by(request.user).ready().newest_versions()
    context = {"refusal": refusal, "tables": tables, "max_bytes": MAX_FILE_BYTES}
    return render(request, "bundles/import.html", context)


@require_safe
def verdict(request: HttpRequest, pk: str) -> HttpResponse:
    experiment = readable(request, Experiment, pk)
    context = {"experiment": experiment, "found": reproduction(experiment)}
    return render(request, "bundles/verdict.html", context)
