"""The spec: plain data that, with a table where it needs one, determines a run."""

from __future__ import annotations

import secrets
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, ValidationError

from engine.data.limits import MAX_CLASSES
from engine.errors import InputError
from engine.limits import Size, check_classes, check_estimates
from engine.records import Record
from engine.settings import Registry, Settings, over_defaults, suggest
from engine.text import check_text

if TYPE_CHECKING:
    from engine.data.table import Outline, Table
    from engine.process import Process

METHODS = Registry(
    "methods",
    ga="engine.bits.ga:GeneticAlgorithm",
    hill_climbing="engine.bits.hill_climbing:HillClimbing",
    gp="engine.programs.spec:GeneticProgramming",
    gabil="engine.rules.spec:Gabil",
    baldwin="engine.baldwin.spec:Baldwin",
    tree="engine.ensembles.single:SingleTree",
    bagging="engine.ensembles.bagging:Bagging",
    adaboost="engine.ensembles.boosting:AdaBoost",
    ecoc="engine.ensembles.ecoc:OutputCodes",
    stacking="engine.ensembles.stacking:Stacking",
)

MAX_SEED = 2**53 - 1  # browsers round larger integers
SHUFFLES = 10_000  # a seed's last four digits choose which rows of a table are held out
NUMBER_HINTS = {
    "int_parsing": "should be a whole number",
    "float_parsing": "should be a valid number, written like 1500 or 1.5",
}

# Keys added since 0.1.0 that change results, each with the value that works as before it.
ADDED_KEYS: dict[str, Any] = {"shared_baseline": False, "validation.group_repeats": False}


def draw_seed() -> int:
    """It ends in 0000, so that unseeded runs on one table are scored on the same rows."""
    return secrets.randbelow(10**7) * SHUFFLES


class UnusableSpec(InputError):
    """A stored spec names something that is no longer installed."""


class Spec(Settings):
    """The keys that every method has, and what the runner and the site ask of a method."""

    step_name: ClassVar[str] = "generation"  # the history column that numbers the steps
    length_key: ClassVar[str] = "generations"  # the key that extending a run raises
    takes_table: ClassVar[bool] = False
    max_classes: ClassVar[int] = MAX_CLASSES
    # For the messages that refuse a run which is too large
    size_key: ClassVar[str] = ""
    record_name: ClassVar[str] = "what it stores"
    memory_advice: ClassVar[str] = "Make it smaller."

    method: str
    seed: int = Field(
        default_factory=draw_seed,
        ge=0,
        le=MAX_SEED,
        description="The same seed repeats a run exactly. Drawn and recorded when left out.",
    )
    max_seconds: float | None = Field(
        None, gt=0, le=30 * 86_400, description="Stop after this much computing time."
    )

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        """Defaults that depend on the problem or the table. The user's keys go on top."""
        return {}

    @staticmethod
    def schema_text(typed: str) -> str:
        """A schema as the spec and the history's columns write it."""
        return "".join(typed.split())

    @staticmethod
    def was_cut_short(filled: dict[str, Any], summary: dict[str, Any]) -> bool:
        """Whether a stopping rule ended a step midway. A run without the rule would differ."""
        return False

    def unused_keys(self) -> set[str]:
        """Those that do nothing with this problem. The form leaves them out."""
        return set()

    def outline(self, table: Outline | None) -> Outline | None:
        """Of the table that the run uses; None for a problem that has no rows."""
        return table

    def check(self, table: Outline | None) -> None:
        """Raise InputError if the run cannot work. `engine.limits` judges its time and size."""

    def estimate_size(self, table: Outline | None) -> Size:
        return Size()

    @abstractmethod
    def estimate_seconds(self, table: Outline | None) -> float:
        """Roughly how long the run takes if nothing stops it early, not even `max_seconds`."""

    @abstractmethod
    def process(self, table: Table | None) -> Process[Any]: ...

    def bind(self, table: Table | None) -> Process[Any]:
        """The process that a runner drives: the method's own, or islands of it."""
        return self.process(table)

    @abstractmethod
    def view(self, index: int, kept: Record, report: Record) -> Any:
        """What `result.at(index)` gives. It reads stored records only: no table, no fitness."""


def parse_spec(raw: Any, table: Outline | None = None) -> Spec:
    """Check a user's spec against its table, and fill in every default."""
    if not isinstance(raw, dict):
        raise InputError('A spec is a set of keys and values, such as {"method": "ga"}.')
    check_text(raw)
    method = _method(raw)
    for key in "replicates", "sweep":
        if key in raw:
            reason = f"a spec is one run. Give this beside it: --{key} to `evoweb submit`"
            raise InputError(f'{reason}, or "{key}" next to "spec" in the API.', key)
    if table is not None and not method.takes_table:
        raise InputError(f"{raw['method']} works on a problem, not on a table.", "method")
    with naming_the_field():
        spec = method.model_validate(over_defaults(raw, method.defaults(raw, table)))
    check_classes(spec, table)
    spec.check(table)
    check_estimates(spec, table)
    return spec


def stored_spec(filled: dict[str, Any]) -> Spec:
    """Open a spec that `parse_spec` filled in earlier. Its table need not exist any more."""
    try:
        with naming_the_field():
            return as_it_was_meant(_method(filled).model_validate(filled), filled)
    except InputError as error:
        advice = "If it came from a plug-in, install that again and restart."
        raise UnusableSpec(f"This run's spec cannot be used here. {error} {advice}") from None


def as_it_was_meant(spec: Spec, filled: dict[str, Any]) -> Spec:
    """A run's spec that lacks a key is older than the key, and must give the results it gave.

    Never for a spec that a user brings: nothing tells an old one from an edited copy of a new one.
    """
    for dotted, value in ADDED_KEYS.items():
        if (path := dotted.split("."))[0] not in spec.unused_keys():
            spec = _unless_given(spec, filled, path, value)
    return spec


def _unless_given(settings: Any, given: Any, path: list[str], value: Any) -> Any:
    key, *rest = path
    if not (isinstance(given, dict) and hasattr(settings, key)) or (key in given and not rest):
        return settings
    new = _unless_given(getattr(settings, key), given.get(key), rest, value) if rest else value
    return settings.model_copy(update={key: new})


def _method(raw: dict[str, Any]) -> type[Spec]:
    name = raw.get("method")
    if name not in METHODS:
        METHODS.refuse_if_broken(name, "method")
        problem = "this key is needed" if name is None else f"{str(name)[:60]!r} is not a method"
        raise InputError(f"{problem}. {suggest(name, METHODS.paths)}", "method")
    return METHODS[str(name)]


@contextmanager
def naming_the_field(*within: str) -> Iterator[None]:
    """Turn the first complaint into an InputError that carries the whole dotted key."""
    try:
        yield
    except ValidationError as errors:
        error = errors.errors()[0]
        path = [*within, *map(str, error["loc"])]
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            reason, path = cause.reason, [*path, cause.field]
        else:
            wanted = NUMBER_HINTS.get(error["type"], error["msg"].replace("Input should", "should"))
            reason = str(cause or f"{wanted} (got {error['input']!r:.60}).")
        raise InputError(reason, ".".join(filter(None, path))) from None
    except InputError as error:
        raise InputError(error.reason, ".".join(filter(None, [*within, error.field]))) from None
