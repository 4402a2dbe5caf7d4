"""The `evoweb` command. It imports almost nothing until it knows what is wanted."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path

from engine.errors import InputError
from evoweb.versions import VERSION

OWN_COMMANDS = {"up", "run", "predict", "link", "token", "worker"}
NEED_NO_SITE = {"run", "predict"}


def main() -> None:
    # Runs are spread over processes. This must be set before numpy is imported.
    for variable in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]:
        os.environ.setdefault(variable, "1")
    os.environ["DJANGO_SETTINGS_MODULE"] = "evoweb.settings"
    try:
        dispatch(sys.argv[1:] or ["--help"])
    except InputError as error:
        print(f"evoweb: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def dispatch(words: list[str]) -> None:
    if words[0] not in OWN_COMMANDS and not words[0].startswith("-"):
        return django_command(words)
    arguments = vars(parser(words[0]).parse_args(words))
    command = arguments.pop("command")
    if command not in NEED_NO_SITE:
        set_up_django()
    return pkgutil.resolve_name(f"evoweb.commands.{command}:main")(**arguments)


def django_command(words: list[str]) -> None:
    from django.core import management

    set_up_django()
    if words[0] not in [*management.get_commands(), "help"]:
        raise InputError(f"{words[0]!r} is not a command. `evoweb --help` lists them.")
    management.execute_from_command_line(["evoweb", *words])


def set_up_django() -> None:
    import django

    django.setup()


def parser(wanted: str) -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="evoweb",
        description="Evolutionary learning and ensembles, with the instruments that explain them.",
        epilog="Django's commands, such as migrate and shell, work too. EVOWEB_HOME is the data "
        "folder; DATABASE_URL and REDIS_URL replace the embedded database and broker.",
    )
    root.add_argument("--version", action="version", version=f"evoweb {VERSION}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    up = command("up", "start the site and its workers, and print a sign-in link")
    up.add_argument("--port", type=within(0, 65_535), default=8000, help="default: 8000")
    up.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    up.add_argument("--workers", type=within(0, 1024), metavar="N", help="default: cores, up to 4")

    run = command("run", "run a spec here, with no server, and print its summary as JSON")
    run.add_argument("spec", type=Path, metavar="SPEC", help="a JSON or TOML file")
    run.add_argument("--data", type=Path, metavar="FILE", help="the table to learn from")
    run.add_argument("--target", metavar="COLUMN", help="default: the last usable column")
    run.add_argument("--test", type=Path, metavar="FILE", help="scored in place of a split")
    run.add_argument("--out", type=Path, metavar="DIR", help="a folder for the results")
    if wanted == "run":
        from engine.data.flags import add_reading_flags

        add_reading_flags(run)

    predict = command("predict", "print a saved model's predictions for a table, as CSV")
    predict.add_argument("model", type=Path, metavar="MODEL", help="a .evoweb file")
    predict.add_argument("file", type=Path, metavar="FILE", help="rows, matched by column name")
    if wanted == "predict":
        from engine.data.flags import add_reading_flags

        add_reading_flags(predict, for_training=False)

    for name, secret in [("link", "a new one-time sign-in link"), ("token", "a new API token")]:
        printer = command(name, f"print {secret}")
        printer.add_argument("user", nargs="?", metavar="USER", help="default: the first account")

    worker = command("worker", "start one more worker, on any machine")
    worker.add_argument("--parent", type=int, help=argparse.SUPPRESS)
    return root


def within(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"should be from {least} to {most}")
        return int(text)

    return number
