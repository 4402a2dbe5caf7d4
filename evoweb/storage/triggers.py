"""A value's parts go in the statement that deletes or replaces it, whoever sends that."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction

from evoweb.storage.fields import REFERENCE, blob_fields
from evoweb.storage.models import Part

EXISTING = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)",
}
CREATE = {
    # Naming OLD's column would load it, however long it is.
    "sqlite": [
        """CREATE TRIGGER {name} BEFORE {event} ON {table} BEGIN
            DELETE FROM {parts} WHERE reference = (
                SELECT {column} FROM {table} WHERE rowid = OLD.rowid AND LENGTH({column}) = {size}
            );
        END"""
    ],
    "postgresql": [
        """CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN DELETE FROM {parts} WHERE reference = OLD.{column}; RETURN NULL; END'""",
        """CREATE TRIGGER {name} AFTER {event} ON {table} FOR EACH ROW
            WHEN (LENGTH(OLD.{column}) = {size}) EXECUTE FUNCTION {name}()""",
    ],
}


def create_triggers(using: str = DEFAULT_DB_ALIAS, **_: Any) -> None:
    """Those that are missing. SQLite loses a table's triggers whenever a migration alters it."""
    connection = connections[using]
    with connection.cursor() as cursor:
        tables = set(connection.introspection.table_names(cursor))
        cursor.execute(EXISTING[connection.vendor])
        existing = {name for (name,) in cursor.fetchall()}
        for trigger in _triggers():
            if trigger["name"] not in existing and {trigger["table"], trigger["parts"]} <= tables:
                with transaction.atomic(using):
                    for statement in CREATE[connection.vendor]:
                        cursor.execute(statement.format(**trigger))


def _triggers() -> list[dict[str, Any]]:
    return [
        {
            "name": f"{field.model._meta.db_table}_{field.column}_{verb}",
            "event": event,
            "table": field.model._meta.db_table,
            "column": f'"{field.column}"',
            "parts": Part._meta.db_table,
            "size": REFERENCE.size,
        }
        for field in blob_fields()
        for verb, event in [("deleted", "DELETE"), ("replaced", f'UPDATE OF "{field.column}"')]
    ]
