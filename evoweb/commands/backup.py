"""evoweb backup"""

from pathlib import Path

from django.db import DatabaseError
from django.template.defaultfilters import filesizeformat

from engine.errors import InputError
from evoweb.commands.site import needs_migrating
from evoweb.operations.backups import back_up


def main(file: Path) -> None:
    if needs_migrating():
        raise InputError(
            "There is no site of this version here. Check EVOWEB_HOME and DATABASE_URL, and back "
            "up with the version that the site last ran."
        )
    try:
        back_up(file)
    except (OSError, DatabaseError) as error:
        raise InputError(f"No backup was written to {file}: {error}") from None
    print(f"Backed up to {file} ({filesizeformat(file.stat().st_size)}).")
