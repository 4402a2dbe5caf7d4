"""An experiment's notes and tags, and finding experiments by them and by name."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from engine.errors import InputError
from engine.text import check_text
from evoweb.experiments.models import MAX_TAG_LENGTH, Experiment, Tag

MAX_NOTES_LENGTH = 20_000
MAX_TAGS = 30
MAX_SEARCH_WORDS = 12

Experiments = TypeVar("Experiments", bound=QuerySet[Experiment])


@transaction.atomic
def describe(experiment: Experiment, notes: str | None, tags: Iterable[str] | None) -> None:
    """None leaves that part as it is."""
    if notes is not None:
        notes = checked_text(notes.replace("\r\n", "\n").strip(), MAX_NOTES_LENGTH, "notes")
    names = None if tags is None else checked_tags(tags)
    experiment.notes = experiment.notes if notes is None else notes
    still_there = Experiment.objects.filter(pk=experiment.pk).update(notes=experiment.notes)
    if names is not None and still_there:
        experiment.tags.all().delete()
        Tag.objects.bulk_create(Tag(experiment=experiment, name=name) for name in names)


def checked_tags(typed: Iterable[str]) -> set[str]:
    """Commas part tags. Each is one word in small letters, so that `#tag` finds it."""
    names = {_tag(part) for text in typed for part in text.split(",")} - {""}
    if len(names) > MAX_TAGS:
        raise InputError(f"give at most {MAX_TAGS}.", "tags")
    return {checked_text(name, MAX_TAG_LENGTH, "tags") for name in names}


def checked_text(text: str, longest: int, field: str) -> str:
    if len(text) > longest:
        raise InputError(f"{text[:20]!r}… is longer than {longest:,} characters.", field)
    check_text(text, field)
    return text


def matching(experiments: Experiments, search: str) -> Experiments:
    """Every word is in the name, the notes or a tag. `#word` is exactly that tag."""
    tags = Tag.objects.filter(experiment=OuterRef("pk"))
    for word in search[:400].split()[:MAX_SEARCH_WORDS]:
        pattern = re.escape(word)  # SQLite's own matching knows the capitals of ASCII only
        if word.startswith("#"):
            found = Q(Exists(tags.filter(name=_tag(word))))
        else:
            found = Q(Exists(tags.filter(name__iregex=pattern))) | Q(notes__iregex=pattern)
        experiments = experiments.filter(found | Q(name__iregex=pattern))
    return experiments


def _tag(typed: str) -> str:
    return "-".join(unicodedata.normalize("NFC", typed).strip().lstrip("#").lower().split())
