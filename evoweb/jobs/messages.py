"""What a worker and its child processes tell each other: lines of JSON, over a socket."""

import json
import socket
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from django.apps import apps

from evoweb.jobs.models import Job, Leased


@dataclass(frozen=True)
class Orders:
    """From the worker. Each replaces the one before."""

    wake_ups: int = 0  # so far; one more means "look for work"
    rest: bool = False  # commit, give the run back, and take nothing more
    skipped_experiments: list[str] = field(default_factory=list)
    skipped_owners: list[int] = field(default_factory=list)
    warm_specs: int = 0  # so many of the warm-up's have their kernels on disk


@dataclass(frozen=True)
class Claim:
    """A run, an island or a job that a child holds."""

    model: str
    pk: int
    token: int
    run: int
    experiment: str
    owner: int | None  # None once the experiment is being deleted

    @property
    def is_job(self) -> bool:
        return isinstance(self.work, Job)

    @property
    def work(self) -> Leased:
        """Enough of it for the functions of `leases`."""
        return apps.get_model(self.model)(pk=self.pk, token=self.token)


@dataclass(frozen=True)
class Report:
    """From a child, between steps."""

    wake_ups: int = 0  # those that it has answered, by working until nothing was left
    claims: tuple[Claim, ...] = ()  # the last is what it is working on


def send(channel: socket.socket, message: Orders | Report) -> None:
    with suppress(OSError):  # the other end has died, which `receive` notices
        channel.sendall(json.dumps(asdict(message)).encode() + b"\n")


def receive(channel: socket.socket) -> Iterator[dict[str, Any]]:
    """Until the other end closes or dies."""
    with suppress(OSError), channel.makefile("rb") as lines:
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))
