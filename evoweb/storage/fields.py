"""A binary column without a limit on size.

A short value is in its row. A long one is in rows of `Part`, and its row holds a reference to them:
SQLite refuses a value of 1 GB, and PostgreSQL one of half that, since it travels as hex.
"""

import io
import math
import secrets
import struct
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import Case, OuterRef, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce, Length
from django.db.models.lookups import Exact

from evoweb import memory_budget
from evoweb.storage.models import Part

PART_BYTES = 2 * 2**20
REFERENCE = struct.Struct(">16s16sQ")  # MARK, a random key, and the value's size
MARK = bytes.fromhex("9c1f5e07b2d84a63e5a0713cd94b86f2")
_TOO_LONG = REFERENCE.pack(MARK, b"", 2**63)  # for any budget


class Replaced(Exception):
    """A value's parts were deleted while it was being read."""


class BlobField(models.BinaryField):
    """Reads and writes bytes, as a BinaryField does. Triggers delete the parts of an old value.

    Parts are written just before their row. So write within a transaction, and only where the row
    is sure to be written: no `ignore_conflicts`, and no `save` or `update` that may find no row.
    """

    def deconstruct(self) -> Any:
        """The column is a BinaryField's, and a migration would have SQLite copy its table."""
        name, _, arguments, keywords = super().deconstruct()
        return name, "django.db.models.BinaryField", arguments, keywords

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        is_bytes = isinstance(value, bytes | bytearray | memoryview)
        if is_bytes and (len(value) > PART_BYTES or _is_reference(value)):
            value = _write_parts(memoryview(value), connection.alias)
        return super().get_db_prep_save(value, connection)

    def select_format(self, compiler: Any, sql: str, params: Any) -> Any:
        """A request's budget also holds for the long values that 0.1.0 left in their rows."""
        if (left := memory_budget.bytes_left()) == math.inf:
            return sql, params
        guarded = f"CASE WHEN LENGTH({sql}) > %s THEN %s ELSE {sql} END"
        return guarded, (*params, int(left), _TOO_LONG, *params)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if value is None or not _is_reference(value):
            return value
        memory_budget.require(_size(value))
        whole = io.BytesIO()  # which gives up its bytes without a copy
        whole.writelines(_read_parts(value, connection.alias))
        return whole.getvalue()


def blob_fields() -> list[BlobField]:
    every = (field for model in apps.get_models() for field in model._meta.local_fields)
    return [field for field in every if isinstance(field, BlobField)]


def size_of(field: str) -> Case:
    """An expression for a value's bytes, which loads none of them."""
    parts = Part.objects.filter(reference=OuterRef(field)).values("reference")
    in_parts = Subquery(parts.annotate(size=Sum(Length("data"))).values("size"))
    return Case(
        When(Exact(Length(field), REFERENCE.size), then=Coalesce(in_parts, Length(field))),
        default=Length(field),
        output_field=models.BigIntegerField(),
    )


def read(rows: QuerySet[Any], *fields: str) -> list[tuple[Any, ...]]:
    """As `values_list`, for rows that a worker may replace meanwhile: each value is whole."""
    missing = None
    while True:
        try:
            return list(rows.values_list(*fields))
        except Replaced as replaced:
            if replaced.args == missing:  # its row still refers to it
                raise
            missing = replaced.args


def read_one(rows: QuerySet[Any], field: str) -> Any:
    found = read(rows[:1], field)
    return found[0][0] if found else None


def stream(rows: QuerySet[Any], field: str) -> Iterator[bytes] | None:
    """A value in pieces, which raise Replaced if it does not outlast them."""
    memory_budget.require(rows.values_list(size_of(field), flat=True).first() or 0)
    as_stored = models.ExpressionWrapper(models.F(field), models.BinaryField())
    value = rows.values_list(as_stored, flat=True).first()
    if value is None:
        return None
    if _is_reference(value):
        return _read_parts(value, rows.db)
    starts = range(0, len(value), PART_BYTES)
    return (value[start : start + PART_BYTES] for start in starts)


def _is_reference(value: Any) -> bool:
    return len(value) == REFERENCE.size and value[: len(MARK)] == MARK


def _size(reference: bytes) -> int:
    return REFERENCE.unpack(reference)[2]


def _write_parts(value: memoryview, database: str) -> bytes:
    reference = REFERENCE.pack(MARK, secrets.token_bytes(16), len(value))
    for number, start in enumerate(range(0, len(value), PART_BYTES)):
        data = value[start : start + PART_BYTES].tobytes()
        Part.objects.using(database).create(reference=reference, number=number, data=data)
    return reference


def _read_parts(reference: bytes, database: str) -> Iterator[bytes]:
    parts = Part.objects.using(database).filter(reference=reference).values_list("data", flat=True)
    number, left = 0, _size(reference)
    while left:
        if (data := parts.filter(number=number).first()) is None:
            raise Replaced(f"Part {number} of the stored value {reference.hex()} is missing.")
        number, left = number + 1, left - len(data)
        yield bytes(data)
