"""Making links, and what a signed-in reader can do with one. For pages and the API alike."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.http import Http404

from engine.errors import InputError
from evoweb.datasets.actions import copy_for
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions, labels
from evoweb.experiments.definitions import Definition
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.locks import acting_on, fingerprint
from evoweb.experiments.models import Experiment
from evoweb.experiments.tables import swept_tables
from evoweb.sharing.models import Link, LinkQuerySet

MAX_LINKS = 200  # to one experiment
MAX_LABEL_LENGTH = 100


def share(
    experiment: Experiment,
    label: str = "",
    with_table: bool = False,
    in_gallery: bool = False,
    idempotency_key: str = "",
) -> Link:
    """Listing it again replaces its link in the gallery. What a link shows never changes."""
    label = labels.checked_text(" ".join(label.split()), MAX_LABEL_LENGTH, "label")
    key = fingerprint(idempotency_key, "share", label, with_table, in_gallery)
    with acting_on(experiment):
        made_before = experiment.receipts.filter(key=key).values("made")
        if link := experiment.links.filter(pk__in=made_before).first():
            return link
        if in_gallery:
            experiment.links.filter(in_gallery=True).delete()
        if experiment.links.count() >= MAX_LINKS:
            raise InputError(f"An experiment may have {MAX_LINKS} links. Revoke one first.")
        with_table = with_table and bool(experiment.table_count)
        link = experiment.links.create(label=label, with_table=with_table, in_gallery=in_gallery)
        if key:
            experiment.receipts.create(key=key, made=link.pk)
        return link


def gallery(search: str) -> LinkQuerySet:
    found = labels.matching(Experiment.objects.filter(links__in_gallery=True), search)
    listed = Link.objects.live().filter(in_gallery=True, experiment__in=found)
    return listed.select_related("experiment__owner").prefetch_related("experiment__tags")


def link_with(secret: str) -> Link:
    if link := Link.objects.live().filter(secret=secret).first():
        return link
    raise Http404("This link does not work.")


@transaction.atomic
def clone(
    link: Link,
    reader: Any,
    dataset: Dataset | None = None,
    test_dataset: Dataset | None = None,
    idempotency_key: str = "",
) -> Experiment:
    """Queue it for the reader with the same seeds: on their own table, or on a copy of its own."""
    original = link.experiment
    definition = original.seeded_definition
    if original.table_count and dataset is None:
        if not link.with_table:
            raise InputError("the table is not shared. Choose one of your own.", "dataset")
        if original.lost_its_table:
            raise InputError("its table has been deleted. Choose one of your own.", "dataset")
        if swept := swept_tables(original).values():
            copies = [str(copy_for(reader, table).pk) for table in swept]
            definition = replace(definition, sweep=original.sweep | {TABLE_KEY: copies})
        else:
            dataset = original.dataset and copy_for(reader, original.dataset)
            test_dataset = original.test_dataset and copy_for(reader, original.test_dataset)
    elif TABLE_KEY in original.sweep:
        definition = _on_one_table(original, definition)
    return actions.create(
        reader,
        **vars(definition),
        name=original.name_for_a_copy,
        dataset=dataset,
        test_dataset=test_dataset,
        idempotency_key=idempotency_key,
    )


def _on_one_table(original: Experiment, definition: Definition) -> Definition:
    """The arms that it has on its first table. A sample is drawn afresh."""
    sweep = {key: values for key, values in original.sweep.items() if key != TABLE_KEY}
    arms = original.runs.filter(replicate=0, is_baseline=False).values_list("arm", flat=True)
    tables = [arm[TABLE_KEY] for arm in arms]
    per_arm = [
        {key: value for key, value in own.items() if key != "schemata"}  # they name its columns
        for own, table in zip([] if original.sample else original.per_arm, tables, strict=False)
        if table == tables[0]
    ]
    sample = original.sample if sweep else None
    return replace(definition, sweep=sweep, sample=sample, per_arm=per_arm if any(per_arm) else [])
