"""A backup is a SQLite database, whatever the site runs on.

So one routine copies in both directions, and the site's own migrations bring an old backup up to
date.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField, Model

from engine.errors import InputError
from evoweb.datasets.models import Dataset
from evoweb.experiments.models import Experiment
from evoweb.home import private_file
from evoweb.operations.upgrades import is_from_a_newer_version
from evoweb.scratch import scratch_folder

BACKUP = "backup"
NOT_COPIED = {"jobs.Site", "jobs.Worker", "sessions.Session"}  # of one installation, at one time
NOT_COPIED |= {"storage.Part"}  # a long value is read whole with its row, and split again


def back_up(path: Path) -> None:
    """One consistent moment of a site that may be at work. The file appears whole or not at all."""
    if path.exists():
        raise InputError(f"{path} exists already. Choose a new name.")
    with scratch_folder(path.parent) as folder:
        draft = private_file(folder / path.name)
        with _opened(draft):
            call_command("migrate", database=BACKUP, verbosity=0, skip_checks=True)
            with _snapshot():
                _copy(DEFAULT_DB_ALIAS, BACKUP)
        draft.replace(path)


def restore(path: Path) -> None:
    if Experiment.objects.exists() or Dataset.objects.exists() or User.objects.count() > 1:
        raise InputError(
            "This site holds data, and a restore would replace it. Restore into a new "
            "EVOWEB_HOME, or into an empty database named by DATABASE_URL."
        )
    # Migrating changes a database, and the backup must stay as it is.
    with scratch_folder(settings.HOME) as folder, _opened(shutil.copyfile(path, folder / "copy")):
        _check_origin(path)
        call_command("migrate", database=BACKUP, verbosity=0, skip_checks=True)
        _copy(BACKUP, DEFAULT_DB_ALIAS)


def _check_origin(path: Path) -> None:
    try:
        migrations = MigrationLoader(connections[BACKUP])
        with connections[BACKUP].cursor() as cursor:
            verdict = cursor.execute("PRAGMA quick_check(1)").fetchone()[0]
    except DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise InputError(f"{path} is damaged, or is not a backup: {verdict}")
    if not any(app == "experiments" for app, _ in migrations.applied_migrations):
        raise InputError(f"{path} is not a backup of evoweb.")
    if is_from_a_newer_version(migrations):
        raise InputError(f"{path} was made by a newer evoweb. Upgrade this one first.")


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    filled = connections.configure_settings({DEFAULT_DB_ALIAS: sqlite})
    connections.settings[BACKUP] = filled[DEFAULT_DB_ALIAS]
    try:
        yield
    finally:
        connections[BACKUP].close()
        del connections[BACKUP], connections.settings[BACKUP]


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one moment and holds up no writer."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield


def _copy(source: str, target: str) -> None:
    """Replace every row of the target, in one transaction."""
    every = apps.get_models(include_auto_created=True)
    models = [model for model in every if model._meta.label not in NOT_COPIED]
    operations, tables = connections[target].ops, [model._meta.db_table for model in models]
    with transaction.atomic(target), connections[target].cursor() as cursor:
        operations.execute_sql_flush(operations.sql_flush(no_style(), tables))
        for model in models:
            for row in model._base_manager.using(source).iterator(_rows_at_once(model)):
                row.save_base(raw=True, force_insert=True, using=target)
        for statement in operations.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _rows_at_once(model: type[Model]) -> int:
    return 1 if any(isinstance(field, BinaryField) for field in model._meta.fields) else 500
