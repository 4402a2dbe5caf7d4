"""An experiment's definition: all that is needed, with its tables, to make its runs afresh."""

from dataclasses import dataclass, field, replace
from typing import Any

from engine.errors import InputError
from engine.spec import METHODS
from evoweb.experiments.arms import Sweep, Values
from evoweb.experiments.keys import TABLE_KEY

STOPPING_RULES = ("target_fitness", "max_evaluations", "max_seconds")  # besides the length

Keys = dict[str, Any]  # a spec, or some of its keys
Arm = tuple[Values, Keys]  # the swept values, and the filled-in spec that they make


@dataclass(frozen=True)
class Definition:
    spec: Keys  # as the user gave it, with what actions have changed since
    sweep: Sweep = field(default_factory=dict)
    sample: int | None = None
    replicates: int = 1
    baseline: bool = False
    # Empty, or each arm's own keys in the arms' order, where neither spec nor sweep can say them.
    per_arm: list[Keys] = field(default_factory=list)

    def arm_spec(self, place: int, arm: Values) -> Keys:
        """The spec of the arm at this place, before its defaults are filled in."""
        spec, keys = self.spec, [key for key in arm if key in self.sweep and key != TABLE_KEY]
        for key in sorted(keys, key=lambda key: key.count(".")):  # a choice before its settings
            spec = _with_value(spec, key.split("."), arm[key])
        return spec | self.per_arm[place] if self.per_arm else spec

    def stated(self, place: int, arm: Values, filled: Keys) -> Keys:
        """What it says of this arm's editable keys. The others keep the values that runs have."""
        given = self.arm_spec(place, arm)
        return {key: given[key] for key in editable_keys(filled) if key in given}

    def named(self, arms: list[Values]) -> list[Values]:
        """The swept values that each arm really runs with, and more if those are not distinct."""
        swept = [{key: arm[key] for key in arm if key in self.sweep} for arm in arms]
        if not self.per_arm:
            return swept
        names = [
            {key: own.get(key, value) for key, value in arm.items()}
            for arm, own in zip(swept, self.per_arm, strict=True)
        ]
        if len(set(map(repr, names))) == len(names):
            return names
        return [
            name | {key: value for key, value in own.items() if key != "schemata"}
            for name, own in zip(names, self.per_arm, strict=True)
        ]

    def edited(self, arms: list[Values], changes: list[Keys]) -> tuple["Definition", list[Values]]:
        """With each arm's changes, and the arms' new names.

        A key goes into the sweep if it is swept, and into the spec if all arms agree on it.
        """
        spec, sweep = dict(self.spec), dict(self.sweep)
        per_arm = [own | new for own, new in zip(self._own(len(arms)), changes, strict=True)]
        for key in dict.fromkeys(key for change in changes for key in change):
            if not all(key in own for own in per_arm):
                continue
            values = [own[key] for own in per_arm]
            if key not in sweep and values.count(values[0]) == len(values):
                spec[key] = values[0]
            elif key in sweep and not self.sample and (new := _one_for_one(arms, key, values)):
                sweep[key] = new
                arms = [arm | {key: value} for arm, value in zip(arms, values, strict=True)]
            else:
                continue
            per_arm = [_without(own, {key}) for own in per_arm]
        edited = replace(self, spec=spec, sweep=sweep, per_arm=per_arm if any(per_arm) else [])
        return edited, edited.named(arms)

    def with_spec(self, spec: Keys) -> "Definition":
        """A key that this changes holds for every arm."""
        changed = {key for key in spec if key not in self.spec or spec[key] != self.spec[key]}
        per_arm = [_without(own, changed) for own in self.per_arm]
        return replace(self, spec=spec, per_arm=per_arm if any(per_arm) else [])

    def _own(self, count: int) -> list[Keys]:
        return self.per_arm or [{}] * count


def editable_keys(filled: Keys) -> list[str]:
    """Those that can change under a run: they say when it stops and what is measured."""
    return [key for key in (length_key(filled), *STOPPING_RULES, "schemata") if key in filled]


def length_key(filled: Keys) -> str:
    return METHODS[filled["method"]].length_key


def _one_for_one(arms: list[Values], key: str, values: list[Any]) -> list[Any] | None:
    """The key's new swept values, if each takes the place of exactly one old one."""
    pairs = {(repr(arm[key]), repr(value)): value for arm, value in zip(arms, values, strict=True)}
    olds, news = map(set, zip(*pairs, strict=True))
    return list(pairs.values()) if len(olds) == len(news) == len(pairs) else None


def _without(keys: Keys, unwanted: set[str]) -> Keys:
    return {key: value for key, value in keys.items() if key not in unwanted}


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
