"""From one spec, a sweep and a number of replicates to the runs of an experiment."""

import itertools
import json
import math
from dataclasses import dataclass
from typing import Any

from engine.data.table import Outline
from engine.errors import InputError
from engine.spec import MAX_SEED, parse_spec

MAX_RUNS = 10_000
MAX_SPEC_BYTES = 500 * 2**20  # of all the runs together; a pasted problem can be large
MAX_KEY_DEPTH = 10

Arm = tuple[dict[str, Any], dict[str, Any]]  # the swept values, and the spec that they make


@dataclass(frozen=True)
class PlannedRun:
    arm: dict[str, Any]
    replicate: int
    spec: dict[str, Any]  # filled in


def plan_runs(
    spec: Any, table: Outline | None, sweep: dict[str, list[Any]], replicates: int
) -> list[PlannedRun]:
    """Every arm is checked first. Replicate r of each arm has the same seed, so they pair up."""
    count = count_runs(sweep, replicates)
    if not isinstance(spec, dict):
        raise InputError('write it as keys and values, such as {"method": "ga"}.', "spec")
    arms: list[Arm] = []
    for values in itertools.product(*sweep.values()):
        arm = dict(zip(sweep, values, strict=True))
        filled = _fill(spec, arm, table)
        check_size(filled, count)
        spec = {"seed": filled["seed"]} | spec
        arms.append((arm, filled))
    return replicated(arms, range(replicates))


def replicated(arms: list[Arm], replicates: range) -> list[PlannedRun]:
    """Replicates are the outer loop: a batch that is half done has compared every arm."""
    return [
        PlannedRun(arm, replicate, filled | {"seed": (filled["seed"] + replicate) % (MAX_SEED + 1)})
        for replicate in replicates
        for arm, filled in arms
    ]


def check_size(filled: dict[str, Any], runs: int) -> None:
    if len(json.dumps(filled)) * runs > MAX_SPEC_BYTES:
        raise InputError(f"this spec is too large to store {runs:,} times.", "spec")


def count_runs(sweep: dict[str, list[Any]], replicates: int) -> int:
    if not 1 <= replicates <= MAX_RUNS:
        raise InputError(f"should be from 1 to {MAX_RUNS:,}.", "replicates")
    for key, values in sweep.items():
        if not all(key.split(".")) or key.count(".") >= MAX_KEY_DEPTH:
            raise InputError(f'{key[:60]!r} is not a key such as "mutation.rate".', "sweep")
        if not isinstance(values, list) or not values:
            raise InputError("give a list of one or more values.", f"sweep.{key[:60]}")
    count = replicates * math.prod(map(len, sweep.values()))
    if count > MAX_RUNS:
        made = f"{count:,}" if count < 10**12 else "far too many"
        raise InputError(f"this makes {made} runs, and the limit is {MAX_RUNS:,}.", "sweep")
    return count


def _fill(spec: dict[str, Any], arm: dict[str, Any], table: Outline | None) -> dict[str, Any]:
    try:
        for key in sorted(arm, key=lambda key: key.count(".")):  # a choice before its settings
            spec = _with_value(spec, key.split("."), arm[key])
        return parse_spec(spec, table).model_dump(mode="json")
    except InputError as error:
        if not arm:
            raise
        raise InputError(f"{error.reason} (In the arm {describe(arm)}.)", error.field) from None


def _with_value(within: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    key, *rest = path
    if isinstance(within, list) and key in map(str, range(len(within))):
        return [_with_value(x, rest, value) if str(i) == key else x for i, x in enumerate(within)]
    if isinstance(within, str):  # a choice given by its bare name
        within = {"name": within}
    if not isinstance(within, dict | None):
        raise InputError(f"there is no {key[:60]!r} inside {within!r:.60}.", "sweep")
    within = within or {}
    return within | {key: _with_value(within.get(key), rest, value)}


def describe(arm: dict[str, Any]) -> str:
    return ", ".join(f"{key[:60]} = {json.dumps(value)[:60]}" for key, value in arm.items())
