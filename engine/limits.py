"""The limits that hold for every method. A method only estimates what a run of it needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from engine.errors import InputError

if TYPE_CHECKING:
    from engine.data.table import Outline
    from engine.spec import Spec

MAX_SECONDS = 7 * 86_400
MAX_MEMORY = 8 * 2**30
MAX_RECORD_BYTES = 800 * 2**20
MAX_HISTORY_VALUES = 150_000_000  # room for a million generations of any method's usual columns


class Size(NamedTuple):
    """Estimates for a whole run. What a method leaves at 0 is not limited."""

    memory: float = 0  # bytes at the peak; at least twice the checkpoint
    record: float = 0  # bytes of the model, or of one generation, before compression
    history: float = 0  # steps × columns


def check_classes(spec: Spec, table: Outline | None) -> None:
    used = spec.outline(table)
    if used and used.task == "classification" and not 2 <= used.classes <= spec.max_classes:
        raise InputError(
            f"The target {used.target!r} needs 2 to {spec.max_classes:,} classes for this method, "
            f"and it has {used.classes:,}. Choose another target, or read it as a number."
        )


def check_estimates(spec: Spec, table: Outline | None) -> None:
    size, seconds = spec.estimate_size(table), spec.estimate_seconds(table)
    if size.record > MAX_RECORD_BYTES:
        raise InputError(
            f"{spec.record_name} would take about {size.record / 2**20:,.0f} MB, and the limit is "
            f"{MAX_RECORD_BYTES >> 20}. Make it smaller.",
            spec.size_key,
        )
    if size.memory > MAX_MEMORY:
        raise InputError(
            f"this would need about {size.memory / 2**30:,.1f} GB of memory, and the limit is "
            f"{MAX_MEMORY >> 30}. {spec.memory_advice}",
            spec.size_key,
        )
    length_key = spec.length_key or spec.size_key
    if seconds > MAX_SECONDS and spec.max_seconds is None:
        raise InputError(
            f"this would take about {seconds / 86_400:,.0f} days, and the limit is "
            f"{MAX_SECONDS // 86_400}. Make it shorter or smaller, or set max_seconds.",
            length_key,
        )
    values = size.history
    if spec.max_seconds and spec.max_seconds < seconds:
        values *= spec.max_seconds / seconds
    if values > MAX_HISTORY_VALUES:
        raise InputError(
            f"the history would hold about {values:,.0f} values, and the limit is "
            f"{MAX_HISTORY_VALUES:,}. Use fewer, or follow fewer schemas.",
            length_key,
        )
