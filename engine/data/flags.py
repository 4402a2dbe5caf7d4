"""The reading options as command-line flags."""

from argparse import ArgumentParser
from typing import Any

from engine.data.options import ReadOptions
from engine.errors import InputError

PAIRS = {
    "types": ("COLUMN=TYPE", "Read a column as number or category, or ignore it."),
    "rows": ("ROWS=skip|keep", "Leave out or keep a row of the file, or a range such as 10-20."),
}
FLAGS = [name for name in ReadOptions.model_fields if name not in ("target", *PAIRS)]


def add_reading_flags(parser: ArgumentParser, for_training: bool = True) -> None:
    group = parser.add_argument_group("reading the table (all worked out when left out)")
    for name in FLAGS:
        if for_training or name not in ("task", "dates", "labels"):
            group.add_argument(f"--{name}", help=ReadOptions.model_fields[name].description)
    for name, (form, purpose) in PAIRS.items():
        group.add_argument(
            f"--{name}",
            action="append",
            default=[],
            metavar=form,
            help=f"{purpose} May be repeated.",
        )


def reading_options(flags: dict[str, Any]) -> dict[str, Any]:
    options = {name: flags[name] for name in FLAGS if flags.get(name) is not None}
    for name, (form, _) in PAIRS.items():
        pairs = [pair.rpartition("=") for pair in flags[name]]
        if not all(equals for _, equals, _ in pairs):
            raise InputError(f"write it as {form}.", name)
        options[name] = {key: value for key, _, value in pairs}
    return options
