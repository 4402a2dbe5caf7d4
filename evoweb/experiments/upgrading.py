"""The definition of an experiment of version 0.1.0, from its database or from its bundles.

That version extended runs, and gave them schemas, one by one and without telling the experiment.
"""

from collections import defaultdict
from typing import NamedTuple

from evoweb.experiments.arms import Values
from evoweb.experiments.definitions import STOPPING_RULES, Definition, Keys, length_key
from evoweb.experiments.keys import TABLE_KEY

MAX_SCHEMAS = 32


class OldArm(NamedTuple):
    name: Values
    planned: Keys  # its filled-in spec when the experiment was made
    specs: list[Keys]  # of its runs now. A key whose value is not known is left out
    furthest_step: int


def as_it_stands(definition: Definition, arms: list[OldArm]) -> tuple[Definition, list[Values]]:
    """With the most that any run was given, and the arms' true names."""
    swept_rules = [rule for rule in STOPPING_RULES if rule in definition.sweep]
    keeps_apart = any(_is_lifted(rule, [arm]) for rule in swept_rules for arm in arms)
    alike: dict[object, list[OldArm]] = defaultdict(list)
    for arm in arms:
        alike[_budget(arm, keeps_apart)].append(arm)
    budgets = {budget: _stopping_keys(group) for budget, group in alike.items()}
    added = _added_schemas(arms)
    now = [budgets[_budget(arm, keeps_apart)] | _schemas(arm, added) for arm in arms]
    changed = {
        key
        for arm, keys in zip(arms, now, strict=True)
        for key in keys
        if key not in arm.planned or keys[key] != arm.planned[key]
    }
    changes = [{key: keys[key] for key in keys if key in changed} for keys in now]
    return definition.edited([arm.name for arm in arms], changes)


def _budget(arm: OldArm, keeps_apart: bool) -> object:
    """Equal for arms that are to be given equal budgets."""
    key = length_key(arm.planned)
    return repr(arm.name) if keeps_apart else (key, arm.planned.get(key))


def _stopping_keys(arms: list[OldArm]) -> Keys:
    key, specs = length_key(arms[0].planned), [spec for arm in arms for spec in arm.specs]
    planned = arms[0].planned.get(key)
    lengths = [spec[key] for spec in specs if spec.get(key) is not None]
    if planned is None and not lengths:
        return {}
    length = max(*(lengths or [planned]), *(arm.furthest_step for arm in arms))
    lifted = {rule for rule in STOPPING_RULES if _is_lifted(rule, arms)}
    if not lifted and length < (planned or 0):
        lifted.add("max_seconds")  # nothing else shortens a run, and bundles do not record it
    for rule in lifted - {"target_fitness"}:
        # A run that still has its budget may count on it to stop long before its length.
        if any(spec.get(key) == length > _longest_without(rule, key, specs) for spec in specs):
            lifted.remove(rule)
    return {key: length} | dict.fromkeys(sorted(lifted))


def _is_lifted(rule: str, arms: list[OldArm]) -> bool:
    return any(
        arm.planned.get(rule) is not None and spec.get(rule, 0) is None
        for arm in arms
        for spec in arm.specs
    )


def _longest_without(rule: str, key: str, specs: list[Keys]) -> int:
    return max((spec.get(key, 0) for spec in specs if spec.get(rule) is None), default=0)


def _added_schemas(arms: list[OldArm]) -> dict[object, list[str]]:
    """A schema that was followed in one run fits every run with its method, problem and table."""
    added: dict[object, list[str]] = defaultdict(list)
    for arm in arms:
        for spec in arm.specs:
            own = arm.planned.get("schemata", [])
            added[_subject(arm)] += [each for each in spec.get("schemata", []) if each not in own]
    return {subject: list(dict.fromkeys(schemas)) for subject, schemas in added.items()}


def _schemas(arm: OldArm, added: dict[object, list[str]]) -> Keys:
    if "schemata" not in arm.specs[0]:
        return {}
    followed = dict.fromkeys([*arm.planned.get("schemata", []), *added[_subject(arm)]])
    return {"schemata": list(followed)[:MAX_SCHEMAS]}


def _subject(arm: OldArm) -> object:
    spec = arm.specs[0]
    return repr([*map(spec.get, ["method", "problem", "functions"]), arm.name.get(TABLE_KEY)])
