"""Names that stand beside a spec's keys and a history's columns, and are no part of them."""

from collections.abc import Collection
from typing import Any

TABLE_KEY = "dataset"  # swept over ids; an arm holds the table's name
SECONDS = "\0seconds"  # the computing time at each row


def followed_columns(columns: Collection[str], spec: dict[str, Any]) -> list[str]:
    """Without those that are still stored for a schema that the run no longer follows."""
    prefix, followed = "schema_count[", spec.get("schemata")
    stored = [name[len(prefix) : -1] for name in columns if name.startswith(prefix)]
    dropped = {f"{each}]" for each in stored if followed is not None and each not in followed}
    return [name for name in columns if name.partition("[")[2] not in dropped]
