"""The Compare page's conclusion and charts, for results that are held in memory."""

import hashlib
import html
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from uuid import UUID

from engine.errors import InputError
from engine.result import Result
from engine.runner import History
from engine.settings import suggest
from evoweb.charts.chart import Data
from evoweb.charts.standalone import standalone
from evoweb.comparing.arms import Arm, Row, describe
from evoweb.comparing.comparison import Comparison, differing
from evoweb.comparing.conclusion import caveats, conclusion
from evoweb.comparing.panels import available
from evoweb.comparing.view import CHOICES, Panel, View
from evoweb.experiments.keys import SECONDS

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from engine.data.table import Table

Results = Iterable[Result] | Mapping[str, Result | Iterable[Result]]


@dataclass
class _Source:
    name: str = "runs"
    dataset: str | None = None
    has_test_table: bool = False


class ResultComparison:
    """Results that differ only in their seeds form an arm. A mapping names its arms itself."""

    def __init__(self, results: Results, measure: str = "") -> None:
        self._results: list[Result] = []
        named = isinstance(results, Mapping)
        groups = results if isinstance(results, Mapping) else _by_settings(results)
        arms = [self._arm(str(label), group) for label, group in groups.items()]
        if not arms:
            raise InputError("give at least one result.", "results")
        _note_what_is_swept(arms)
        for arm in () if named else arms:
            arm.label = describe(arm.values) or arm.experiment.name
        self._comparison = Comparison(arms, measure, self._read_columns)
        self.conclusion = conclusion(self._comparison)
        self.caveats = caveats(self._comparison)

    @property
    def available(self) -> dict[str, str]:
        """The titles of the charts and tables that apply, by name."""
        return {name: panel.title for name, panel in available(View(self._comparison)).items()}

    def data(self, name: str, **choices: str) -> Data:
        panel, view = self._look_at(name, choices)
        return panel.data(view)

    def figure(self, name: str, **choices: str) -> "go.Figure":
        panel, view = self._look_at(name, choices)
        return standalone(panel.figure(view), panel.title)

    def __repr__(self) -> str:
        return " ".join([self.conclusion, *self.caveats])

    def _repr_html_(self) -> str:
        import pandas as pd

        panel, view = self._look_at("arms", {})
        shown = panel.for_reading(panel.data(view), view)
        arms = pd.DataFrame(shown).drop(columns=["failed", "cancelled"])
        charts = f"<p>Charts: {', '.join(self.available)}.</p>"
        return f"<p>{html.escape(repr(self))}</p>{arms.to_html(index=False)}{charts}"

    def _look_at(self, name: str, choices: dict[str, str]) -> tuple[Panel, View]:
        view = View(self._comparison)
        for key in sorted(choices, key=lambda key: key != "on"):  # it decides which arms there are
            if key not in CHOICES:
                raise InputError(f"there is no such choice. {suggest(key, CHOICES)}", key)
            options = view.options(key)
            offered = {options[k] if key == "focus" else k: k for k in options}
            if choices[key] not in offered:
                raise InputError(f"this is not offered. {suggest(choices[key], offered)}", key)
            view = View(self._comparison, view.asked | {key: offered[choices[key]]})
        if name not in (panels := available(view)):
            raise InputError(f"this comparison has no such chart. {suggest(name, panels)}", "chart")
        return panels[name], view

    def _arm(self, label: str, group: Result | Iterable[Result]) -> Arm:
        results = [group] if isinstance(group, Result) else list(group)
        if len(_by_settings(results)) != 1:
            raise InputError("an arm needs results that differ only in their seeds.", label)
        if len({result.spec["seed"] for result in results}) < len(results):
            reason = "two results have the same spec and seed. Leave one out, or name their arms."
            raise InputError(reason, "results")
        swept: dict[str, Any] = {}  # filled in once every arm is known
        rows = [self._row(result, swept, number) for number, result in enumerate(results)]
        table, test = _tables(results[0])
        source = _Source("runs", table, bool(test))
        return Arm(source, False, rows, results[0].spec, (table, test), label)

    def _row(self, result: Result, swept: dict[str, Any], replicate: int) -> Row:
        self._results.append(result)
        return Row(
            pk=len(self._results),
            experiment_id=UUID(int=0),
            arm=swept,
            is_baseline=False,
            replicate=replicate,
            seed=result.spec["seed"],
            status="finished",
            error="",
            step=int(result.steps[-1]),
            seconds=float(result.seconds[-1]),
            revision=0,
            summary=result.summary,
        )

    def _read_columns(
        self, runs: Sequence[Row], names: list[str] | None = None
    ) -> Iterator[tuple[Row, History]]:
        for run in runs:
            result = self._results[run.pk - 1]
            columns = result.history | {SECONDS: result.seconds}
            yield run, {name: columns[name] for name in names or columns if name in columns}


def _by_settings(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        if not isinstance(result, Result):
            reason = f"give results, or a dict of lists of them (got a {type(result).__name__})."
            raise InputError(reason, "results")
        key = json.dumps([result.spec | {"seed": None}, _tables(result)])
        groups.setdefault(key, []).append(result)
    return groups


def _tables(result: Result) -> tuple[str | None, str | None]:
    """Names for its table and test table, which are equal where the contents are."""
    table = result.table
    return _name(table), _name(table.test if table else None)


@lru_cache(maxsize=2)  # replicates share their table
def _name(table: "Table | None") -> str | None:
    if table is None:
        return None
    from pandas.util import hash_pandas_object

    rows = hash_pandas_object(table.frame[[*table.inputs, table.target]]).to_numpy()
    return f"{table.target} ({hashlib.sha256(rows.tobytes()).hexdigest()[:6]})"


def _note_what_is_swept(arms: list[Arm]) -> None:
    """The first keys that tell the arms apart, which leaves out defaults that follow from them."""
    keys: list[str] = []

    def kinds(keys: list[str]) -> int:
        return len({repr([arm.settings.get(key) for key in keys]) for arm in arms})

    leading = ("method", "problem.name")
    for key in sorted(differing(arms), key=lambda key: (key not in leading, "problem." not in key)):
        if kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    for arm in arms:
        arm.values.update({key: arm.settings.get(key) for key in keys})
