"""The reading options as command-line flags."""

from argparse import ArgumentParser
from typing import Any

from engine.data.options import ReadOptions
from engine.errors import InputError

FLAGS = [name for name in ReadOptions.model_fields if name not in ("target", "types", "rows")]


def add_reading_flags(parser: ArgumentParser, for_training: bool = True) -> None:
    group = parser.add_argument_group("reading the table (all worked out when left out)")
    for name in FLAGS:
        if for_training or name not in ("task", "dates", "labels"):
            group.add_argument(f"--{name}", help=ReadOptions.model_fields[name].description)
    group.add_argument(
        "--types",
        action="append",
        default=[],
        metavar="COLUMN=TYPE",
        help="Read a column as number or category, or ignore it. May be repeated.",
    )


def reading_options(flags: dict[str, Any]) -> dict[str, Any]:
    types = {}
    for pair in flags["types"]:
        column, equals, kind = pair.rpartition("=")
        if not equals:
            raise InputError(f"write it as COLUMN=TYPE, such as {pair}=number.", "types")
        types[column] = kind
    return {name: flags[name] for name in FLAGS if flags.get(name) is not None} | {"types": types}
