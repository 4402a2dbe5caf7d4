"""The Queue page, and /api/queue."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import Router, Schema
from pydantic import Field

from evoweb.jobs.limits import Usage, usage_of
from evoweb.jobs.models import Status
from evoweb.jobs.queue import queue_for

router = Router(tags=["queue"])


class EntryOut(Schema):
    id: UUID
    name: str
    status: Status
    counts: dict[str, int]
    progress: float
    position: int | None = Field(description="Of its next turn, among everyone's experiments.")
    seconds_left: float | None
    is_held_up: bool = Field(description="It waits for a long step of other work to end.")


class QueueOut(Schema):
    workers: int
    busy_workers: int
    entries: list[EntryOut]
    other_users: int
    other_experiments: int
    other_runs: int
    usage: Usage


@require_safe
def queue_page(request: HttpRequest) -> HttpResponse:
    owner: Any = request.user.pk
    return render(request, "jobs/queue.html", {"queue": queue_for(owner), "usage": usage_of(owner)})


@router.get("", response=QueueOut)
def get_queue(request: HttpRequest) -> Any:
    """Your experiments that have not ended, other users' work as counts, and your limits."""
    owner: Any = request.user.pk
    return vars(queue_for(owner)) | {"usage": usage_of(owner)}
