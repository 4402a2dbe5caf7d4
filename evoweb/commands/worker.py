"""evoweb worker"""

import sys

from django.db import connection

from engine.errors import InputError
from evoweb.commands.site import needs_migrating
from evoweb.jobs.models import Site, Worker


def main(parent: int | None, check: bool) -> None:
    if check:
        here = Worker.objects.alive().on_this_machine()
        sys.exit(0 if here.exists() else "No worker is alive on this machine.")
    if parent is None:
        refuse_a_foreign_site()
        print("The worker is starting. Ctrl-C stops it and loses nothing.", file=sys.stderr)
    from evoweb.jobs.worker import serve  # slow to import, and a health check does not need it

    serve(parent)


def refuse_a_foreign_site() -> None:
    is_behind = needs_migrating()
    has_site = Site._meta.db_table in connection.introspection.table_names()
    if has_site and (objection := Site.objection()):
        raise InputError(objection)
    if is_behind:
        raise InputError(
            "This database is empty or from an older version. Start `evoweb up` first, and "
            "give the worker the same EVOWEB_HOME, or the same DATABASE_URL and REDIS_URL."
        )
