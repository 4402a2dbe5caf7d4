from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import File, Form, Query, Router, Schema, UploadedFile

from engine.data.options import ReadOptions
from engine.errors import InputError
from engine.text import read_json
from evoweb.access import owned
from evoweb.api.refusals import refusal
from evoweb.datasets import actions
from evoweb.datasets.models import Dataset

router = Router(tags=["datasets"])


class LayoutFields(Schema):
    """The reading options, as fields of a multipart form."""

    sheet: str = ""
    header: str = ""
    separator: str = ""
    decimal: str = ""
    encoding: str = ""
    types: str = ""  # JSON, such as {"zip": "category"}
    rows: str = ""  # JSON, such as {"10-20": "skip"}

    def options(self) -> dict[str, Any]:
        given = {key: value for key, value in self.model_dump(exclude={"name"}).items() if value}
        for key, example in ("types", '{"zip": "category"}'), ("rows", '{"10-20": "skip"}'):
            try:
                given[key] = read_json(given.get(key, "{}"))
            except (ValueError, RecursionError):
                raise InputError(f"write it as JSON, such as {example}.", key) from None
        return given


class UploadFields(LayoutFields):
    name: str = ""
    target: str = ""
    task: str = ""
    dates: str = ""
    labels: str = ""


@router.post("", response={201: dict[str, Any]})
def create_dataset(
    request: HttpRequest, file: File[UploadedFile], fields: Form[UploadFields]
) -> HttpResponse:
    """Upload a table. It is ready for an experiment when the reply arrives."""
    dataset = actions.upload(request.user, file, fields.options(), fields.name)
    return JsonResponse(_in_full(request, dataset), status=201)


@router.get("")
def list_datasets(
    request: HttpRequest,
    limit: int = Query(100, ge=1, le=1000),
    offset: int = Query(0, ge=0, le=10**9),
) -> dict[str, Any]:
    """The newest version of each of your tables."""
    datasets = Dataset.objects.all().owned_by(request.user).newest_versions()
    items = [_in_brief(request, dataset) for dataset in datasets[offset : offset + limit]]
    return {"count": datasets.count(), "items": items}


@router.get("/{dataset_id}")
def get_dataset(request: HttpRequest, dataset_id: str) -> dict[str, Any]:
    """The table's preview: every column's type, role, distribution and missing cells."""
    return _in_full(request, owned(request, Dataset, dataset_id))


@router.post("/{dataset_id}/versions", response={201: dict[str, Any]})
def create_version(request: HttpRequest, dataset_id: str, changes: ReadOptions) -> HttpResponse:
    """Read the same file with other options. The reply is a new dataset, and this one stays."""
    old = owned(request, Dataset, dataset_id)
    dataset = actions.new_version(old, changes.model_dump(exclude_unset=True))
    return JsonResponse(_in_full(request, dataset), status=201)


@router.delete("/{dataset_id}", response={204: None, 409: dict[str, Any]})
def delete_dataset(request: HttpRequest, dataset_id: str, confirm: bool = False) -> HttpResponse:
    """Delete the file and all its versions. If experiments use it, this needs `confirm=true`."""
    dataset = owned(request, Dataset, dataset_id)
    users = list(actions.dependent_experiments(dataset).values("id", "name"))
    if users and not confirm:
        detail = (
            "These experiments would keep their results and models, but could no longer run, "
            "resume, be extended or be cloned. To delete the table all the same, add ?confirm=true."
        )
        return refusal(409, detail, experiments=users)
    actions.delete(dataset)
    return HttpResponse(status=204)


def _in_brief(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    return {
        "id": str(dataset.pk),
        "url": request.build_absolute_uri(dataset.get_absolute_url()),
        "name": dataset.name,
        "version": dataset.version,
        "state": dataset.state,
        "created": dataset.created,
        "bytes": dataset.size,
        **{key: dataset.outline_json.get(key) for key in ("rows", "target", "task", "classes")},
    }


def _in_full(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    ready = dataset.state == Dataset.State.READY
    details = dataset.preview() if ready else {"question": dataset.question}
    return _in_brief(request, dataset) | {"options": dataset.options} | details
