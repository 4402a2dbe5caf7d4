"""Names that stand beside a spec's keys and a history's columns, and are no part of them."""

from typing import Any

TABLE_KEY = "dataset"  # swept over ids; an arm holds the table's name
SECONDS = "\0seconds"  # the computing time at each row


def is_unfollowed(column: str, spec: dict[str, Any]) -> bool:
    """Whether a stored column is of a schema that the run no longer follows."""
    measure, bracket, rest = column.partition("[")
    is_of_a_schema = bool(bracket) and measure.startswith("schema_")
    return is_of_a_schema and "schemata" in spec and rest[:-1] not in spec["schemata"]
