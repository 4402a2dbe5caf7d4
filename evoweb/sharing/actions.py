"""Making links, and what a signed-in reader can do with one. For pages and the API alike."""

from typing import Any

from django.db import transaction
from django.http import Http404

from engine.errors import InputError
from evoweb.datasets.actions import copy_for
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions, labels
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.models import Experiment
from evoweb.experiments.tables import require_tables, swept_tables
from evoweb.sharing.models import Link, LinkQuerySet

MAX_LINKS = 200  # to one experiment
MAX_LABEL_LENGTH = 100


@transaction.atomic
def share(
    experiment: Experiment, label: str = "", with_table: bool = False, in_gallery: bool = False
) -> Link:
    """Listing it again replaces its link in the gallery. What a link shows never changes."""
    label = labels.checked_text(" ".join(label.split()), MAX_LABEL_LENGTH, "label")
    if not Experiment.objects.select_for_update().filter(pk=experiment.pk).values_list("pk"):
        raise Http404("The experiment has just been deleted.")
    if in_gallery:
        experiment.links.filter(in_gallery=True).delete()
    if experiment.links.count() >= MAX_LINKS:
        raise InputError(f"An experiment may have {MAX_LINKS} links. Revoke one first.")
    with_table = with_table and bool(experiment.table_count)
    return experiment.links.create(label=label, with_table=with_table, in_gallery=in_gallery)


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
    sweep = {key: values for key, values in original.sweep.items() if key != TABLE_KEY}
    if original.table_count and dataset is None:
        if not link.with_table:
            raise InputError("the table is not shared. Choose one of your own.", "dataset")
        require_tables(original)
        if swept := swept_tables(original).values():
            sweep = original.sweep | {TABLE_KEY: [str(copy_for(reader, t).pk) for t in swept]}
        else:
            dataset = original.dataset and copy_for(reader, original.dataset)
            test_dataset = original.test_dataset and copy_for(reader, original.test_dataset)
    return actions.create(
        reader,
        original.seeded_spec,
        name=original.name_for_a_copy,
        dataset=dataset,
        test_dataset=test_dataset,
        replicates=original.replicates,
        sweep=sweep,
        sample=original.sample if sweep else None,
        idempotency_key=idempotency_key,
    )
