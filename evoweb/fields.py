"""Model fields that behave the same on SQLite and PostgreSQL."""

import json
from typing import Any

from django.db import models

from evoweb import memory_budget

MEMORY_A_CHARACTER = 4  # once it is Python objects


class ExactJSONField(models.Field):
    """JSON kept as text: PostgreSQL's own type reorders keys, rewrites numbers and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value, allow_nan=False)

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        memory_budget.reserve(MEMORY_A_CHARACTER * len(value or ""))
        return None if value is None else json.loads(value)
