from itertools import zip_longest
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from engine.data import limits
from engine.errors import InputError
from engine.wording import readable
from evoweb.access import owned
from evoweb.datasets import actions
from evoweb.datasets.forms import OptionsForm, ReadingForm, UploadForm
from evoweb.datasets.models import Dataset

COLUMNS_A_PAGE = 100
get_or_post = require_http_methods(["GET", "HEAD", "POST"])


@get_or_post
def dataset_list(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            file = form.cleaned_data["file"]
            return redirect(actions.upload(request.user, file, form.options(), ask=True))
        except InputError as error:
            _show(form, error, otherwise="file")
    datasets = Dataset.objects.all().owned_by(request.user).newest_versions()
    page = Paginator(datasets, 50).get_page(request.GET.get("page"))
    context = {"form": form, "page": page, "limits": limits}
    return render(request, "datasets/list.html", context)


@get_or_post
def preview(request: HttpRequest, pk: UUID) -> HttpResponse:
    dataset = owned(request, Dataset, pk)
    if dataset.state == Dataset.State.NEEDS_CHOICE:
        return _question(request, dataset)
    stored = dataset.preview()
    positions = Paginator(range(len(stored["columns"])), COLUMNS_A_PAGE)
    page = positions.get_page(request.GET.get("page"))
    shown = range(page.start_index() - 1, page.end_index())
    form = ReadingForm(request.POST or None, dataset.options, stored, shown)
    if form.is_valid():
        try:
            return redirect(actions.new_version(dataset, form.changes(), ask=True))
        except InputError as error:
            _show(form, error)
    columns = [_for_display(stored["columns"][index], form, index) for index in shown]
    first_rows = zip(*(column["first_rows"] for column in columns), strict=True)
    context = {
        "dataset": dataset,
        "form": form,
        "page": page,
        "columns": columns,
        "first_rows": list(zip_longest(stored.get("first_lines", ()), first_rows)),
        "left_out": stored.get("left_out"),
        "notices": stored["notices"],
        "give_aways": [c["name"] for c in stored["columns"] if c["gives_away_target"]],
        "set_aside": [column for column in stored["columns"] if column["reason"]],
        "versions": dataset.versions().ready().only("version").order_by("version"),
    }
    return render(request, "datasets/preview.html", context)


def _question(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """Besides the answers, every option can be changed: the question may follow from a mistake."""
    changing = request.method == "POST" and "choice" not in request.POST
    form = OptionsForm(request.POST if changing else None, initial=dict(dataset.options))
    refusal = ""
    try:
        if form.is_valid():
            return redirect(actions.new_version(dataset, form.options(), ask=True))
        if "choice" in request.POST:
            return redirect(actions.answer(dataset, request.POST["choice"]))
    except InputError as error:
        refusal = str(error)
    context = {
        "dataset": dataset,
        "choices": list(dataset.question["choices"].items()),
        "form": form,
        "refusal": refusal,
        "earlier": dataset.versions().ready().first(),
    }
    return render(request, "datasets/question.html", context)


@get_or_post
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    dataset = owned(request, Dataset, pk)
    if request.method == "POST":
        actions.delete(dataset)
        messages.success(request, f"Deleted {dataset.name}.")
        return redirect("datasets:list")
    context = {
        "dataset": dataset,
        "versions": dataset.versions().ready().count(),
        "page": Paginator(actions.dependent_experiments(dataset), 100).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "datasets/delete.html", context)


def chosen_tables(request: HttpRequest) -> tuple[Dataset | None, Dataset | None]:
    def table(field: str) -> Dataset | None:
        try:
            return owned(request, Dataset, request.POST[field]) if request.POST.get(field) else None
        except Http404:
            raise InputError("you have no such table. Choose another.", field) from None

    return table("dataset"), table("test_dataset")


def _show(form: Form, error: InputError, otherwise: str | None = None) -> None:
    if error.field in form.fields:
        form.add_error(error.field, error.reason[0].upper() + error.reason[1:])
    else:
        form.add_error(otherwise, str(error))


def _for_display(column: dict[str, Any], form: Form, index: int) -> dict[str, Any]:
    field = f"type_{index}"
    extent = [readable(column[key]) for key in ("minimum", "median", "maximum") if key in column]
    return column | {
        "field": form[field] if field in form.fields else None,
        "tallest": max((bar["count"] for bar in column["bars"]), default=0),
        "extent": extent,
    }
