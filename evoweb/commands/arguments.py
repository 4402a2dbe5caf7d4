"""Each command's purpose and arguments. Its module's `main` takes them by name."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path


def up(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_within(0, 65_535), default=8000, help="default: 8000")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="one or more, with commas; default: 127.0.0.1, this machine only",
    )
    parser.add_argument(
        "--workers", type=_within(0, 1024), metavar="N", help="default: one a core, up to 4"
    )


def run(parser: ArgumentParser) -> None:
    from engine.data.flags import add_reading_flags

    _spec_and_table(parser)
    parser.add_argument("--test", type=Path, metavar="FILE", help="scored in place of a split")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a folder for the results")
    add_reading_flags(parser)


def predict(parser: ArgumentParser) -> None:
    from engine.data.flags import add_reading_flags

    parser.add_argument("model", type=Path, metavar="MODEL", help="a .evoweb file")
    parser.add_argument("file", type=Path, metavar="FILE", help="rows, matched by column name")
    parser.add_argument(
        "--with-columns", action="store_true", help="write the file's own columns first"
    )
    add_reading_flags(parser, for_training=False)


def submit(parser: ArgumentParser) -> None:
    from engine.data.flags import add_reading_flags

    _spec_and_table(parser)
    add_reading_flags(parser)
    parser.add_argument("--dataset", metavar="ID", help="a table that is already on the server")
    parser.add_argument("--url", required=True, help="such as http://127.0.0.1:8000")
    parser.add_argument("--name", default="", help="of the experiment")
    parser.add_argument("--replicates", type=int, default=1, metavar="N", help="seeds for each arm")
    parser.add_argument("--sample", type=int, metavar="N", help="so many arms, drawn at random")
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="KEY=VALUES",
        help="such as mutation.rate=0.01,0.1; may be repeated",
    )
    parser.add_argument("--wait", action="store_true", help="show progress, then print the results")


def classics(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all of them")
    parser.add_argument("--seed", type=int, default=0, help="of the first replicate; default: 0")
    parser.add_argument("--workers", type=_within(1, 1024), metavar="N", help="default: one a core")
    parser.add_argument("--out", type=Path, metavar="FILE", help="replace its Results section")


def for_a_user(parser: ArgumentParser) -> None:
    parser.add_argument("user", nargs="?", metavar="USER", help="default: the first account")


def worker(parser: ArgumentParser) -> None:
    parser.add_argument("--parent", type=int, help=SUPPRESS)
    parser.add_argument("--check", action="store_true", help="only say whether one is alive here")


def backup_file(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")


COMMANDS = {
    "up": ("start the site and its workers, and print a sign-in link", up),
    "run": ("run a spec here, with no server, and print its summary as JSON", run),
    "predict": ("print a saved model's predictions for a table, as CSV", predict),
    "submit": ("queue a spec on a server, with the token in EVOWEB_TOKEN", submit),
    "classics": ("rerun the classic results here, and print what was found", classics),
    "link": ("print a new one-time sign-in link", for_a_user),
    "token": ("print a new API token", for_a_user),
    "worker": ("start one more worker, on any machine", worker),
    "backup": ("write everything that the site holds to one file, even while it runs", backup_file),
    "restore": ("fill an empty site from a backup, on SQLite or PostgreSQL", backup_file),
}


def _spec_and_table(parser: ArgumentParser) -> None:
    parser.add_argument("spec", type=Path, metavar="SPEC", help="a JSON or TOML file")
    parser.add_argument("--data", type=Path, metavar="FILE", help="the table to learn from")
    parser.add_argument("--target", metavar="COLUMN", help="default: the last column")


def _within(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise ArgumentTypeError(f"should be from {least} to {most}")
        return int(text)

    return number
