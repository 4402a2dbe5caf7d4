"""The state of the whole site, for its staff: workers, queue and storage."""

from typing import Any

from django.db import connection
from django.db.models import Count, Min, Model, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import Router

from evoweb.bundles.models import Original
from evoweb.datasets.models import Contents, Upload
from evoweb.experiments.models import Checkpoint, Ensemble, HistoryChunk, Population, Run
from evoweb.jobs.models import ACTIVE, Island, IslandPopulation, Job, Status, Worker
from evoweb.operations import disk
from evoweb.predictions.models import Prediction
from evoweb.storage.fields import size_of
from evoweb.versions import build

STORES: dict[str, list[tuple[type[Model], str]]] = {
    "Tables": [(Upload, "content"), (Contents, "parquet")],
    "Histories": [(HistoryChunk, "data")],
    "Kept generations": [(Population, "data")],
    "Reports and models": [(Ensemble, "report"), (Ensemble, "model")],
    "Checkpoints": [
        (Checkpoint, "data"),
        (IslandPopulation, "data"),
        (Island, "orders"),
        (Island, "log"),
        (Job, "state"),
    ],
    "Predictions and imported bundles": [(Prediction, "csv"), (Original, "history")],
}
QUEUES: dict[str, type[Model]] = {"Runs": Run, "Islands": Island, "Replays": Job}

router = Router(tags=["site"])


@router.get("", summary="Workers, queue depth and storage. For staff only")
def status(request: HttpRequest) -> dict[str, Any]:
    if not request.user.is_staff:
        raise Http404
    waiting = Run.objects.filter(status=Status.QUEUED)
    return {
        "version": build(),
        "database": connection.display_name,
        "workers": list(Worker.objects.alive().order_by("name").values("name", "version")),
        "queue": {name: _depth(kind) for name, kind in QUEUES.items()},
        "oldest_waiting": waiting.aggregate(since=Min("experiment__created"))["since"],
        "stored_bytes": {
            name: sum(_bytes(*at) for at in places) for name, places in STORES.items()
        },
        "free_bytes": disk.free_bytes(),
    }


def status_page(request: HttpRequest) -> HttpResponse:
    state = status(request)
    total = sum(state["stored_bytes"].values())
    return render(request, "operations/status.html", state | {"total_bytes": total})


def _depth(kind: type[Model]) -> dict[str, int]:
    active = kind._default_manager.filter(status__in=ACTIVE).order_by()
    counts = dict(active.values_list("status").annotate(Count("pk")))
    return {status.value: counts.get(status, 0) for status in ACTIVE}


def _bytes(model: type[Model], field: str) -> int:
    return model._default_manager.aggregate(total=Sum(size_of(field)))["total"] or 0
