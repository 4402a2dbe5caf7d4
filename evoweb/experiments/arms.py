"""From a sweep to its arms: every combination of its values, or a random sample of them."""

import itertools
import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from engine.errors import InputError

MAX_RUNS = 10_000
MAX_KEY_DEPTH = 10
DRAWS_PER_ARM = 20  # narrow ranges of whole numbers may hold fewer arms than were asked for
RANGE = '{"from": 0.001, "to": 0.1, "steps": 5, "log": true}'

Sweep = dict[str, Any]  # dotted key -> a list of values, or a range
Values = dict[str, Any]  # one arm: dotted key -> value
AnyRun = TypeVar("AnyRun", bound=Any)  # stored, or in a bundle


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    log: bool
    whole: bool = False
    steps: int | None = None

    def at(self, share: float) -> float:
        if self.log:
            value = math.exp((1 - share) * math.log(self.low) + share * math.log(self.high))
        else:
            value = (1 - share) * self.low + share * self.high
        short = round(value) if self.whole else float(f"{value:.{self.digits}g}")
        return min(max(short, self.low), self.high)

    @property
    def digits(self) -> int:
        """As few as keep the steps even, since the values are the arms' names."""
        narrowness = max(-self.low, self.high) / (self.high - self.low)
        return math.ceil(math.log10(max(narrowness, 1) * (self.steps or 100) * 30))

    def values(self) -> "Span | list[float]":
        if self.steps is None:
            return self
        between = map(self.at, np.linspace(0, 1, self.steps)[1:-1].tolist())
        return list(dict.fromkeys([self.low, *between, self.high]))


def arms_of(
    sweep: Sweep, sample: int | None, seed: object, accepts: Callable[[Values], bool]
) -> list[Values]:
    """A range gives whole numbers where the spec `accepts` no others."""
    given = {key: _checked(key, values) for key, values in sweep.items()}
    first = {key: v.low if isinstance(v, Span) else v[0] for key, v in given.items()}
    for key, span in given.items():
        if isinstance(span, Span):
            whole = span.low % 1 == span.high % 1 == 0 and not accepts(
                first | {key: span.low + 0.5}
            )
            given[key] = replace(span, whole=whole).values()
    return _grid(given) if sample is None else _sample(given, sample, random.Random(repr(seed)))


def by_arm(runs: list[AnyRun]) -> list[list[AnyRun]]:
    """Of an experiment's runs in their order, which is replicate by replicate, and no baseline."""
    count = sum(run.replicate == 0 for run in runs)
    return [runs[place::count] for place in range(count)]


def check_count(count: int) -> None:
    if count > MAX_RUNS:
        made = f"{count:,}" if count < 10**12 else "far too many"
        raise InputError(f"this makes {made} runs, and the limit is {MAX_RUNS:,}.", "sweep")


def _checked(key: str, values: Any) -> Any:
    if not all(key.split(".")) or key.count(".") >= MAX_KEY_DEPTH:
        raise InputError(f'{key[:60]!r} is not a key such as "mutation.rate".', "sweep")
    field = f"sweep.{key[:60]}"
    if isinstance(values, dict):
        return _span(values, field)
    if not isinstance(values, list) or not values:
        raise InputError(f"give a list of one or more values, or a range such as {RANGE}.", field)
    if len({json.dumps(value, sort_keys=True) for value in values}) < len(values):
        raise InputError("a value is given twice. To repeat an arm, use replicates.", field)
    return values


def _span(given: dict[str, Any], field: str) -> Span:
    low, high, steps, log = map(given.get, ["from", "to", "steps", "log"])
    are_numbers = all(type(end) in (int, float) and abs(end) < 1e300 for end in (low, high))  # type: ignore[arg-type]
    if not are_numbers or given.keys() - {"from", "to", "steps", "log"} or log not in (None, 0, 1):
        raise InputError(f"write a range as {RANGE}, or give a list of values.", field)
    span = Span(given["from"], given["to"], bool(log), steps=steps)
    if float(span.low) >= float(span.high):
        raise InputError("a range goes from a lower number to a higher one.", field)
    if log and span.low <= 0:
        raise InputError("a logarithmic range must begin above 0.", field)
    if steps is not None and not (type(steps) is int and 2 <= steps <= MAX_RUNS):
        raise InputError(f"a range has 2 to {MAX_RUNS:,} steps.", field)
    return span


def _grid(given: Sweep) -> list[Values]:
    for key, values in given.items():
        if isinstance(values, Span):
            reason = "say how many steps this range has, or ask for a random sample."
            raise InputError(reason, f"sweep.{key[:60]}")
    check_count(math.prod(map(len, given.values())))
    return [dict(zip(given, values, strict=True)) for values in itertools.product(*given.values())]


def _sample(given: Sweep, count: int, chance: random.Random) -> list[Values]:
    """No arm is drawn twice."""
    if not 1 <= count <= MAX_RUNS:
        raise InputError(f"should be from 1 to {MAX_RUNS:,}.", "sample")
    if not given:
        raise InputError("a random sample needs a sweep to draw from.", "sample")
    sizes = [math.inf if isinstance(values, Span) else len(values) for values in given.values()]
    if math.inf not in sizes and math.prod(sizes) <= MAX_RUNS:
        grid = _grid(given)
        return [grid[i] for i in sorted(chance.sample(range(len(grid)), min(count, len(grid))))]
    drawn: dict[str, Values] = {}
    for _ in range(count * DRAWS_PER_ARM):
        arm = {
            key: values.at(chance.random()) if isinstance(values, Span) else chance.choice(values)
            for key, values in given.items()
        }
        drawn[repr(arm)] = arm
        if len(drawn) == count:
            break
    return list(drawn.values())
