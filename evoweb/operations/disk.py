"""Whether the database's disk has room for runs."""

from typing import Any

from django.http import HttpRequest

from evoweb.sqlite.base import SPARE_BYTES
from evoweb.sqlite.upkeep import embedded

RESERVE_BYTES = 64 * 2**20  # left to the site, so that users can still sign in and delete things


def free_bytes() -> int | None:
    """None for PostgreSQL, whose disk may be on any machine."""
    database = embedded()
    return database.space().free if database else None


def nearly_full() -> bool:
    """While it is, workers take no runs. The space of deleted rows counts as free."""
    if (database := embedded()) is None:
        return False
    space = database.space()
    return space.free < SPARE_BYTES or space.free + space.unused < RESERVE_BYTES


def context(request: HttpRequest) -> dict[str, Any]:
    return {"disk_is_full": nearly_full}
