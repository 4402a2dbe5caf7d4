"""What the commands that use the database share."""

import fcntl
import getpass
from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from engine.errors import InputError
from evoweb.operations.troubles import NO_ROOM, trouble_behind
from evoweb.operations.upgrades import is_from_a_newer_version
from evoweb.sqlite import upkeep
from evoweb.storage.triggers import create_triggers
from evoweb.versions import VERSION

ADDRESS_FILE = settings.HOME / "address"  # where `up` last served, for `link`


def migrate() -> None:
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        upkeep.tidy(shrink=False)  # on a full disk, this makes the room to start in
        if needs_migrating():
            call_command("migrate", verbosity=0, skip_checks=True)
        create_triggers()  # in case the last start was interrupted
        upkeep.make_shrinkable()


def needs_migrating() -> bool:
    try:
        executor = MigrationExecutor(connection)
    except OperationalError as error:
        if trouble_behind(error) is NO_ROOM:
            raise
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"Cannot open the database. Check DATABASE_URL. {reason}") from None
    if is_from_a_newer_version(executor.loader):
        raise InputError(
            f"This database is from a newer evoweb than {VERSION}, which could damage it. "
            "Upgrade evoweb, or choose another EVOWEB_HOME or DATABASE_URL."
        )
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def account(name: str | None = None) -> User:
    """By default the first, which a new site makes for whoever starts it."""
    users = User.objects.filter(is_active=True).order_by("id")
    if name is None and not User.objects.exists():
        return User.objects.create_superuser(_login_name())
    if user := (users if name is None else users.filter(username=name)).first():
        return user
    known = ", ".join(users.values_list("username", flat=True)[:20]) or "none"
    raise InputError(f"There is no such account. The accounts are: {known}.")


def _login_name() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "owner"
