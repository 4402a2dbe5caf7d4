"""The answer to a minimised or maximised formula, in the user's own terms."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from engine.problems.formula import Formula
from evoweb.charts.drawing import number

MOST_VARIABLES = 5


def best_point(summary: dict[str, Any]) -> str:
    """Such as "a = 1.5, b = -2 gives 3". Empty for a run on any other problem."""
    point, value = summary.get("variables"), summary.get("best_value")
    if not isinstance(point, dict) or value is None:
        return ""
    named = [f"{name} = {number(x)}" for name, x in point.items()]
    if len(named) > MOST_VARIABLES:
        named[MOST_VARIABLES - 1 :] = [f"… ({len(named)} variables)"]
    return f"{', '.join(named)} gives {number(value)}"


def best_values(history: Mapping[str, np.ndarray], spec: dict[str, Any]) -> np.ndarray | None:
    """Each generation's best value of the objective, if there is one."""
    if "best_value" in history:
        return history["best_value"]
    if "best_fitness" not in history or (spec.get("problem") or {}).get("name") != "formula":
        return None
    problem = _formula(json.dumps(spec["problem"]))
    fitness = history["best_fitness"]  # all that a hill climb records
    return np.where(fitness > problem.floor, problem.signed(fitness), np.nan)


@lru_cache(maxsize=8)  # checking a formula samples it, and a batch has many runs of one
def _formula(settings: str) -> Formula:
    return Formula.model_validate(json.loads(settings))
