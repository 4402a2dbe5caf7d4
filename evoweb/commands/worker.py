"""evoweb worker"""

import sys

from engine.errors import InputError
from evoweb.commands.site import needs_migrating
from evoweb.jobs.worker import serve


def main(parent: int | None) -> None:
    if parent is None:
        if needs_migrating():
            raise InputError(
                "This database is empty or from an older version. Start `evoweb up` first, and "
                "give the worker the same EVOWEB_HOME, or the same DATABASE_URL and REDIS_URL."
            )
        print("The worker is starting. Ctrl-C stops it and loses nothing.", file=sys.stderr)
    serve(parent)
