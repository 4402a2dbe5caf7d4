"""Changing thousands of runs at once. SQLite has one write lock, and every worker waits for it."""

import json
from collections.abc import Iterable
from typing import Any

from django.db import connection

from engine.spec import as_it_was_meant, parse_spec
from evoweb.experiments.models import Run
from evoweb.experiments.tables import outline_of


class SpecChecker:
    """Checks new specs for one experiment's runs: once for all that differ only in their seeds."""

    def __init__(self) -> None:
        self.known: dict[object, dict[str, Any]] = {}

    def filled(self, run: Run, spec: dict[str, Any]) -> dict[str, Any]:
        key = run.dataset_id, json.dumps(spec | {"seed": None})
        if key not in self.known:
            checked = as_it_was_meant(parse_spec(spec, outline_of(run)), spec)
            self.known[key] = checked.model_dump(mode="json")
        return self.known[key] | {"seed": run.seed}


def save_each(runs: Iterable[Run], names: list[str]) -> None:
    """As `bulk_update`, whose one long CASE expression takes ten times as long."""
    fields: list[Any] = [Run._meta.get_field(name) for name in names]
    columns = ", ".join(f"{field.column} = %s" for field in fields)
    rows = [[*(f.get_prep_value(getattr(run, f.name)) for f in fields), run.pk] for run in runs]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Run._meta.db_table} SET {columns} WHERE id = %s", rows)
