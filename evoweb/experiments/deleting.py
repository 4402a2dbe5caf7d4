"""Deleting experiments, tables and accounts, so that each is whole or gone at any moment.

One small transaction takes a thing's owner away, which hides it everywhere. Its rows are removed
afterwards, in pieces. If that is interrupted, `finish_deletions` does the rest.
"""

import time
from collections.abc import Iterator

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from evoweb.datasets.models import Contents, Dataset, Upload
from evoweb.experiments.locks import lock
from evoweb.experiments.models import Experiment, Run
from evoweb.jobs.models import ACTIVE, Island, Job, Status
from evoweb.sharing.models import Link

BYTES_AT_ONCE = 64 * 2**20
RUNS_AT_ONCE = 1000
PAUSE_SECONDS = 0.1  # the longest that SQLite sleeps between two tries for the write lock


def delete_experiment(experiment: Experiment) -> None:
    _hide(Experiment.objects.filter(pk=experiment.pk))
    _remove_experiment(experiment)
    _remove_tables()  # it may have been the last to need one


def delete_table(dataset: Dataset) -> None:
    """Runs that are under way go on: the rows stay, hidden, until those have their models."""
    with transaction.atomic():
        lock(Upload.objects.filter(pk=dataset.upload_id))  # no version is added meanwhile
        dataset.versions().update(owner=None)
    _remove_tables()


@transaction.atomic
def delete_account(user: User) -> None:
    _hide(Experiment.objects.filter(owner=user))
    user.delete()  # which leaves its tables without an owner
    transaction.on_commit(finish_deletions)


def finish_deletions() -> None:
    """Any number of processes may call this at once. It writes only if there is work."""
    for experiment in Experiment._base_manager.filter(owner=None).only("pk"):
        _remove_experiment(experiment)
    _remove_tables()


@transaction.atomic
def _hide(experiments: QuerySet[Experiment]) -> None:
    lock(experiments)
    Run.objects.filter(experiment__in=experiments, status__in=ACTIVE).update(status=Status.PAUSED)
    Link.objects.filter(experiment__in=experiments).delete()
    experiments.update(owner=None)


def _remove_experiment(experiment: Experiment) -> None:
    for number, pks in enumerate(_pieces(experiment)):
        if number:
            time.sleep(PAUSE_SECONDS)  # so that others can write
        remove_runs(Run.objects.filter(pk__in=pks))
    with transaction.atomic():
        row = Experiment._base_manager.filter(pk=experiment.pk)
        lock(row)
        row.only("pk").delete()


def _pieces(experiment: Experiment) -> Iterator[list[int]]:
    piece: list[int] = []
    size = 0
    for pk, stored_bytes in list(experiment.runs.values_list("pk", "stored_bytes")):
        if piece and (size + stored_bytes > BYTES_AT_ONCE or len(piece) == RUNS_AT_ONCE):
            yield piece
            piece, size = [], 0
        piece.append(pk)
        size += stored_bytes
    yield piece


@transaction.atomic
def remove_runs(runs: QuerySet[Run]) -> None:
    """The locks wait for any commit under way, so that it cannot leave a row without its run."""
    lock(runs)
    lock(Island.objects.filter(run__in=runs))
    runs.only("pk").delete()


def _remove_tables() -> None:
    deleted = Dataset._base_manager.filter(owner=None)
    for upload in set(deleted.values_list("upload", flat=True)):
        versions = deleted.filter(upload=upload)
        as_test = Q(experiment__test_dataset__in=versions)
        as_only_table = Q(experiment__dataset__in=versions, dataset=None)
        runs = Run.objects.filter(Q(dataset__in=versions) | as_only_table | as_test)
        if paused := list(runs.filter(status=Status.PAUSED).values_list("pk", flat=True)):
            _cancel(paused)
        has_job = Exists(Job.objects.filter(run=OuterRef("pk"), status__in=ACTIVE))
        if not runs.filter(Q(status__in=[*ACTIVE, Status.PAUSED]) | has_job).exists():
            with transaction.atomic():
                lock(Upload.objects.filter(pk=upload))
                lock(versions)
                _remember_ids(versions)
                Contents.objects.filter(dataset__upload=upload).delete()
                Upload.objects.filter(pk=upload).only("pk").delete()


def _remember_ids(tables: QuerySet[Dataset]) -> None:
    experiments = Experiment.objects
    experiments.filter(dataset__in=tables).update(former_dataset=F("dataset"))
    experiments.filter(test_dataset__in=tables).update(former_test_dataset=F("test_dataset"))
    Run.objects.filter(dataset__in=tables).update(former_dataset=F("dataset"))


def _cancel(paused: list[int]) -> None:
    """They might never be resumed, and would keep the table for ever. This gives them models."""
    from evoweb.experiments import endings  # or every command would load numba

    endings.cancel(Run.objects.filter(pk__in=paused))
