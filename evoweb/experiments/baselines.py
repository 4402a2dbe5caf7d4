"""The hill climbers that a batch is set against: one for each of its problems and budgets."""

from collections import defaultdict
from typing import Any

from engine.errors import InputError
from engine.spec import METHODS, parse_spec, stored_spec
from evoweb.experiments.arms import Values
from evoweb.experiments.definitions import STOPPING_RULES, Arm, Keys

SHARED_KEYS = {"problem", "seed", "population", "generations", *STOPPING_RULES}


def baseline_arms(arms: list[Arm]) -> list[Arm]:
    """Each has the largest budget among the arms that it stands for."""
    groups: dict[str, list[tuple[Values, Any]]] = defaultdict(list)
    for values, filled in arms:
        if has_baseline(filled):
            shared = shared_values(values)
            groups[repr(shared)].append((shared, stored_spec(filled)))
    if not groups:
        raise InputError("Only a genetic algorithm can be drawn against hill climbing.", "baseline")
    largest = [max(group, key=lambda arm: _budget(arm[1])) for group in groups.values()]
    return [(shared, _climber(settings)) for shared, settings in largest]


def has_baseline(filled: Keys) -> bool:
    return hasattr(METHODS[filled["method"]], "baseline")


def shared_values(arm: Values) -> Values:
    """The name of the baseline that stands for this arm."""
    return {key: value for key, value in arm.items() if key.partition(".")[0] in SHARED_KEYS}


def _climber(ga: Any) -> Keys:
    spec = ga.baseline(_budget(ga)) | {"max_seconds": ga.max_seconds}
    return parse_spec(spec).model_dump(mode="json")


def _budget(ga: Any) -> int:
    """The evaluations that it may use, whether or not it needs them."""
    births = ga.population - ga.elites * (ga.islands.count if ga.islands else 1)
    planned = ga.population + ga.generations * births
    return min(planned, ga.max_evaluations or planned)
