"""Which stored tables are one table, as after a file is uploaded twice or comes in a bundle."""

import hashlib
from collections import defaultdict
from functools import lru_cache
from uuid import UUID

from evoweb.datasets.models import Contents, Dataset
from evoweb.storage.fields import stream


def identities(pks: set[UUID | None]) -> dict[UUID | None, object]:
    """Equal for equal tables. Only those with equal outlines are read."""
    alike: dict[str, list[UUID]] = defaultdict(list)
    tables = Dataset.objects.filter(pk__in=[pk for pk in pks if pk])
    for pk, outline in tables.values_list("pk", "outline_json"):
        alike[repr(outline)].append(pk)
    doubtful = [pk for group in alike.values() if len(group) > 1 for pk in group]
    return {pk: pk for pk in pks} | {pk: _digest(pk) for pk in doubtful}


@lru_cache(maxsize=1000)  # a table never changes
def _digest(pk: UUID) -> str:
    digest = hashlib.sha256()
    for piece in stream(Contents.objects.filter(dataset=pk), "parquet") or [pk.bytes]:
        digest.update(piece)
    return digest.hexdigest()
