"""evoweb restore"""

from pathlib import Path

from django.db import DatabaseError

from engine.errors import InputError
from evoweb.commands.site import migrate
from evoweb.experiments.models import Experiment
from evoweb.operations.backups import restore


def main(file: Path) -> None:
    migrate()
    try:
        restore(file)
    except (OSError, DatabaseError) as error:
        raise InputError(f"Nothing was restored from {file}: {error}") from None
    print(
        f"Restored {Experiment.objects.count():,} experiment(s). "
        "`evoweb up` starts the site, and unfinished runs go on."
    )
