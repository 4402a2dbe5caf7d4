"""A comparison with its reader's choices, and what a chart or table of it is."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from evoweb.charts.chart import Caption, Data, Figure
from evoweb.charts.schema_names import name_of
from evoweb.charts.tables import Written
from evoweb.comparing.arms import Arm, as_text, describe
from evoweb.comparing.comparison import Comparison
from evoweb.comparing.measures import NOT_SOLVED, Measure

MAX_DRAWN_ARMS = 12
MAX_OFFERED = 200
BEST_SO_FAR, BEST_VALUE_SO_FAR = "best_so_far", "best_value_so_far"
LEADING_CURVES = {
    "test_error": "Test error",
    BEST_VALUE_SO_FAR: "Best value so far",
    BEST_SO_FAR: "Best fitness so far",
    "best_fitness": "Best fitness of the generation",
    "mean_fitness": "Mean fitness",
    "train_error": "Training error",
    "diversity": "Diversity",
}
COUNTERS = ("generation", "round", "evaluations")


@dataclass
class View:
    comparison: Comparison
    asked: dict[str, str] = field(default_factory=dict)

    def choice(self, name: str) -> str:
        """What the reader asked for if it is offered, or else the first that is."""
        offered = self.options(name)
        return self.asked[name] if self.asked.get(name) in offered else next(iter(offered), "")

    def options(self, name: str) -> dict[str, str]:
        return getattr(self, f"_{name}_options")

    @cached_property
    def group(self) -> list[Arm]:
        return self.comparison.groups[self.choice("on")]

    @cached_property
    def arms(self) -> list[Arm]:
        """Those to draw, in the sweep's order so that each keeps its colour."""
        if len(self.group) <= MAX_DRAWN_ARMS:
            return self.group
        group = set(self.group)
        ordered = [arm for arm in self.comparison.in_order if arm in group]
        baseline = [arm for arm in ordered if arm.is_baseline][:1]
        best = set(list(dict.fromkeys([*baseline, *ordered]))[:MAX_DRAWN_ARMS])
        return [arm for arm in self.group if arm in best]

    @property
    def columns(self) -> Counter[str]:
        return self.comparison.columns(self.choice("on"))

    @cached_property
    def measure(self) -> Measure:
        return self.comparison.measure_of(self.group)

    @cached_property
    def short_names(self) -> tuple[str, dict[str, str]]:
        """A heading, and each drawn arm's label without the keys that the heading gives."""
        labels = {arm.label: arm.label for arm in self.arms}
        arms = self.comparison.contending(self.arms)
        if not arms or any(arm.label != describe(arm.values) for arm in arms):
            return "", labels
        first = arms[0].values
        keys = [key for key in first if any(arm.values[key] != first[key] for arm in arms)]
        keys = keys or list(first)
        names = {arm.label: ", ".join(as_text(arm.values[key]) for key in keys) for arm in arms}
        return ", ".join(keys), labels | names

    def name(self, label: str, runs: int | None = None) -> str:
        return self.short_names[1][label] + (f" (n = {runs:,})" if runs else "")

    @property
    def arms_note(self) -> str:
        if len(self.arms) == len(self.group):
            return ""
        which = "first" if self.comparison.has_no_rivals else "best"
        drawn, every = (len(self.comparison.contending(arms)) for arms in (self.arms, self.group))
        return f"The {which} {drawn} of {every:,} arms; tick others to see them. "

    @property
    def focus(self) -> Arm:
        return next(arm for arm in self.arms if str(arm.id) == self.choice("focus"))

    @cached_property
    def _on_options(self) -> dict[str, str]:
        return {name: name for name in self.comparison.groups}

    @cached_property
    def _focus_options(self) -> dict[str, str]:
        # Ensembles go last, since they have nothing to draw in the charts of one arm.
        arms = sorted(self.arms, key=lambda arm: arm.step_name == "round")
        return {str(arm.id): arm.label for arm in arms}

    @cached_property
    def _curve_options(self) -> dict[str, str]:
        """The first is the default, so it is one that as many arms as possible have."""
        columns = self.columns
        running = {BEST_SO_FAR: columns["best_fitness"], BEST_VALUE_SO_FAR: columns["best_value"]}
        if all(arm.settings.get("problem.name") == "formula" for arm in self.group):
            running[BEST_VALUE_SO_FAR] = running[BEST_SO_FAR]  # a climb's follows from its fitness
        arms_with = columns + Counter(running)
        names = [n for n in arms_with if n not in COUNTERS and "[" not in n]
        in_order = sorted(LEADING_CURVES, key=lambda name: -arms_with[name])
        leading = {name: LEADING_CURVES[name] for name in in_order if name in names}
        if "test_error" in leading and "test_error" not in self.comparison.values:
            leading["test_error"] = leading.pop("test_error")  # it may be empty throughout
        rest = (name for name in names if name not in leading)
        return leading | {name: name.replace("_", " ").capitalize() for name in rest}

    @cached_property
    def _against_options(self) -> dict[str, str]:
        steps = " or ".join(sorted({arm.step_name for arm in self.group})).capitalize()
        counted = {"evaluations": "Evaluations"} if "evaluations" in self.columns else {}
        return {"step": steps} | counted | {"seconds": "Computing seconds"}

    @cached_property
    def _schema_options(self) -> dict[str, str]:
        prefix = "schema_count["
        followed = {
            schema for arm in self.comparison.arms for schema in arm.spec.get("schemata", ())
        }
        counted = [n[len(prefix) : -1] for n in self.columns if n.startswith(prefix)]
        # The counts of a schema that is no longer followed stay in the history.
        schemas = [schema for schema in counted if schema in followed]
        return {schema: name_of(schema) for schema in schemas[:MAX_OFFERED]}

    @cached_property
    def _across_options(self) -> dict[str, str]:
        return {key: key for key in self.comparison.swept_keys}

    @cached_property
    def _up_options(self) -> dict[str, str]:
        return {key: key for key in self.comparison.swept_keys if key != self.choice("across")}


CHOICES = {
    "on": "Charts for",
    "curve": "Show",
    "against": "Against",
    "focus": "Arm",
    "schema": "Schema",
    "across": "Across",
    "up": "Up",
}


class Panel(Caption, ABC):
    """A chart or a table of a comparison."""

    choices: ClassVar[tuple[str, ...]] = ()  # those of CHOICES that it offers
    wide: ClassVar[bool] = False
    measured: ClassVar[tuple[str, ...]] = ()  # the columns in the units that "measure" names

    def applies(self, view: View) -> bool:
        return bool(view.comparison.judge.values)

    @abstractmethod
    def data(self, view: View) -> Data: ...

    @abstractmethod
    def draw(self, data: Data, view: View) -> Figure: ...

    def for_csv(self, data: Data) -> Data:
        """Numbers stay as they are, but for those of runs that never solved the problem."""
        return data | {
            name: np.where(np.isinf(column), NOT_SOLVED, column.astype(object))
            for name, column in data.items()
            if name in self.measured and np.isinf(column).any()
        }

    def for_reading(self, data: Data, view: View) -> Data:
        """With results written as on the page."""
        measures = measures_in(data, view)
        return data | {
            name: written(map(Measure.text, measures, data[name]))
            for name in self.measured
            if name in data
        }

    def figure(self, view: View) -> Figure:
        key = (self.title, *(view.choice(name) for name in ("on", *self.choices)))
        return view.comparison.once(key, lambda: self.draw(self.data(view), view))


def measures_in(data: Data, view: View) -> list[Measure]:
    """The one that each row names."""
    comparison = view.comparison
    known = {each.label: each for each in map(comparison.measure_of, comparison.alike.values())}
    return [known.get(label, comparison.measure) for label in data.get("measure", ())]


def written(texts: Iterable[str]) -> np.ndarray:
    cells = list(map(Written, texts))
    column = np.empty(len(cells), object)  # np.array would make plain strings of them
    column[:] = cells
    return column
