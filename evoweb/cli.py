"""The `evoweb` command. It imports almost nothing until it knows what is wanted."""

import argparse
import atexit
import errno
import gc
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from engine.errors import InputError
from evoweb.commands.arguments import COMMANDS
from evoweb.versions import VERSION

NEED_NO_SITE = {"run", "predict", "submit", "classics"}
CANNOT_WRITE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE}


def main() -> None:
    # Runs are spread over processes. This must be set before numpy is imported.
    for variable in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]:
        os.environ.setdefault(variable, "1")
    os.environ["DJANGO_SETTINGS_MODULE"] = "evoweb.settings"
    collect_garbage_less_often()
    try:
        dispatch(sys.argv[1:] or ["--help"])
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in CANNOT_WRITE:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python tries the rest again as it exits
        print(f"evoweb: Cannot write the output: {error.strerror}.", file=sys.stderr)
        sys.exit(2)
    except InputError as error:
        print(f"evoweb: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def collect_garbage_less_often() -> None:
    """Imports make many objects and little garbage, and searching them slows a short command."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def dispatch(words: list[str]) -> None:
    if words[0] not in COMMANDS and not words[0].startswith("-"):
        return django_command(words)
    arguments = vars(parser(words[0]).parse_args(words))
    command = arguments.pop("command")
    with nullcontext() if command in NEED_NO_SITE else using_the_site():
        return pkgutil.resolve_name(f"evoweb.commands.{command}:main")(**arguments)


def django_command(words: list[str]) -> None:
    from django.core import management

    with using_the_site():
        if words[0] not in [*management.get_commands(), "help"]:
            raise InputError(f"{words[0]!r} is not a command. `evoweb --help` lists them.")
        management.execute_from_command_line(["evoweb", *words])


@contextmanager
def using_the_site() -> Iterator[None]:
    import django

    try:
        django.setup()
    except OSError as error:
        raise InputError(f"Cannot use the data folder. Check EVOWEB_HOME. {error}") from None
    try:
        yield
    except Exception as error:
        from evoweb.operations.troubles import trouble_behind

        if isinstance(error, InputError) or not (trouble := trouble_behind(error)):
            raise
        raise InputError(f"{trouble.reason} ({str(error).strip()})") from None


def parser(wanted: str) -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="evoweb",
        description="Evolutionary learning and ensembles, with the instruments that explain them.",
        epilog="Django's commands, such as migrate and shell, work too. EVOWEB_HOME is the data "
        "folder; DATABASE_URL and REDIS_URL replace the embedded database and broker.",
    )
    root.add_argument("--version", action="version", version=f"evoweb {VERSION}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, add_arguments) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if name == wanted:  # some import the engine to describe their flags
            add_arguments(command)
    return root
