"""The New page's form: a method, a problem or table, and the settings generated from the spec."""

import json
import math
import uuid
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.http import Http404, HttpRequest

from engine.data.table import Outline
from engine.errors import InputError
from engine.spec import METHODS, Spec, parse_spec
from evoweb.access import owned
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions
from evoweb.experiments.models import Experiment
from evoweb.experiments.presets import PRESETS
from evoweb.experiments.spec_form.layout import Control, controls, options
from evoweb.experiments.spec_form.reading import read_settings
from evoweb.experiments.spec_form.shapes import help_of, title_of
from evoweb.experiments.tables import outline_of
from evoweb.experiments.wording import rough_duration

COLUMN_KEYS = ["validation.group", "validation.order"]  # they name a column of the table
MAX_FAULTS = 8  # how many bad inputs are set aside to find the others' defaults


@dataclass(frozen=True)
class Batch:
    """The sweep and replicates of what the form was filled in from."""

    origin: str = ""  # a preset's name or an experiment's id, which is all that the form posts
    sweep: dict[str, list[Any]] | None = None
    replicates: int = 1

    @classmethod
    def of(cls, request: HttpRequest, origin: str) -> "Batch":
        if origin in PRESETS:
            return cls(origin, PRESETS[origin].sweep)
        original = owned(request, Experiment, origin)
        return cls(origin, original.sweep, original.replicates)

    @property
    def runs(self) -> int:
        return self.replicates * math.prod(map(len, (self.sweep or {}).values()))


@dataclass
class ExperimentForm:
    owner: Any
    spec: dict[str, Any]  # only what the user set
    name: str = ""
    dataset: Dataset | None = None
    test_dataset: Dataset | None = None
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # the same key never runs twice
    batch: Batch = field(default_factory=Batch)
    refusal: InputError | None = None

    @classmethod
    def from_inputs(cls, request: HttpRequest, inputs: Any) -> "ExperimentForm":
        method = inputs.get("method")
        if method not in METHODS:
            method = "bagging" if inputs.get("dataset") else "ga"
        spec = {"method": method} | read_settings(METHODS[method], inputs)
        form = cls(request.user, spec, inputs.get("name", ""))
        form.key = inputs.get("key") or form.key
        if inputs.get("batch"):
            form.batch = Batch.of(request, inputs["batch"])
        if form.method.takes_table and inputs.get("dataset"):
            spec.pop("problem", None)
            form.dataset = form._table(request, inputs, "dataset")
            form.test_dataset = form._table(request, inputs, "test_dataset")
        return form

    @classmethod
    def like(cls, experiment: Experiment) -> "ExperimentForm":
        name = f"{experiment.name[:190]} (copy)"
        spec = {"seed": experiment.runs.all()[0].seed} | experiment.spec
        form = cls(experiment.owner, spec, name, experiment.dataset, experiment.test_dataset)
        form.batch = Batch(str(experiment.pk), experiment.sweep, experiment.replicates)
        if experiment.lost_its_table:
            form.refusal = InputError("the original's table has been deleted.", "dataset")
        return form

    def _table(self, request: HttpRequest, inputs: Any, key: str) -> Dataset | None:
        try:
            return owned(request, Dataset.objects.ready(), inputs[key]) if inputs.get(key) else None
        except Http404:
            self.refusal = InputError("you have no such table. Choose another.", key)
            return None

    def submit(self) -> Experiment | None:
        """The queued experiment, or None with the reason in `error`."""
        if self.refusal:
            return None
        try:
            return actions.create(
                self.owner,
                self.spec,
                name=self.name,
                dataset=self.dataset,
                test_dataset=self.test_dataset,
                sweep=self.batch.sweep,
                replicates=self.batch.replicates,
                idempotency_key=self.key,
            )
        except InputError as error:
            self.refusal = error
            return None

    @property
    def method(self) -> type[Spec]:
        return METHODS[self.spec["method"]]

    @property
    def methods(self) -> list[dict[str, str]]:
        return [
            {"name": name, "title": title_of(METHODS[name], name), "help": help_of(METHODS[name])}
            for name in METHODS.paths
        ]

    @property
    def spec_json(self) -> str:
        text = json.dumps(self.spec, indent=2, ensure_ascii=False)
        return text if len(text) < 20_000 else f"{text[:20_000]}…"

    @property
    def error(self) -> InputError | None:
        return self.refusal or self._checked[1]

    @property
    def estimate(self) -> str:
        settings = self._checked[0]
        seconds = settings.estimate_seconds(self._outline) if settings else 0
        return rough_duration(seconds * self.batch.runs)

    @property
    def _outline(self) -> Outline | None:
        return outline_of(Experiment(dataset=self.dataset, test_dataset=self.test_dataset))

    @cached_property
    def _checked(self) -> tuple[Spec | None, InputError | None]:
        """The spec as far as it is sound, which supplies the defaults, and its first fault."""
        sound, first = deepcopy(self.spec), None
        for _ in range(MAX_FAULTS):
            try:
                return parse_spec(sound, self._outline), first
            except InputError as error:
                first = first or error
                if not _drop(sound, error.field):
                    break
        return None, first

    @cached_property
    def _controls(self) -> list[Control]:
        settings = self._checked[0]
        filled = settings.model_dump(mode="json") if settings else self._plain_defaults()
        made = self._table_controls()
        for control in controls(self.method, self.spec, filled):
            if control.key == "problem":  # it is null only beside a table, which hides it
                control.options = [option for option in control.options if option.value != "None"]
            if not (self.dataset and control.key == "problem"):
                made.append(control)
        page = Control("", "page", children=made)
        for key in COLUMN_KEYS:
            page.nearest(key).suggestions = self.dataset.outline.columns if self.dataset else []
        if self.error:
            reason = self.error.reason
            page.nearest(self.error.field).error = reason[:1].upper() + reason[1:]
        return made

    @property
    def subject(self) -> Control:
        return Control("subject", "page", children=[c for c in self._controls if _is_subject(c)])

    @property
    def settings(self) -> Control:
        return Control("", "page", children=[c for c in self._controls if not _is_subject(c)])

    def _plain_defaults(self) -> dict[str, Any]:
        """For when nothing that the user could clear would mend the spec."""
        table = self.dataset.outline if self.dataset else None
        return self.method.defaults({"method": self.spec["method"]}, table)

    def _table_controls(self) -> list[Control]:
        if not self.method.takes_table:
            return []
        own = Dataset.objects.owned_by(self.owner).ready().newest_versions()
        tables = [*own, *filter(None, [self.dataset, self.test_dataset])]
        names = {str(table.pk): str(table) for table in tables}
        training = _table_select("dataset", "Table", {"": "Built in"} | names, self.dataset)
        if self.dataset is None:
            return [training]
        training.help = _described(self.dataset.outline)
        others = {pk: name for pk, name in names.items() if pk != str(self.dataset.pk)}
        others = {"": "None: split the table"} | others
        test = _table_select("test_dataset", "Separate test table", others, self.test_dataset)
        test.help = "Its rows are only ever scored."
        return [training, test]


def _is_subject(control: Control) -> bool:
    return control.key in ("dataset", "test_dataset", "problem")


def _table_select(key: str, label: str, names: dict[str, str], chosen: Dataset | None) -> Control:
    current = str(chosen.pk) if chosen else ""
    return Control(key, "select", label, options=options(names, current, is_default=False))


def _described(table: Outline) -> str:
    kind = f"{table.classes} classes" if table.classes else "a number"
    return f"{table.rows:,} rows, {len(table.inputs):,} inputs. Predicts {table.target} ({kind})."


def _drop(spec: dict[str, Any], dotted: str) -> bool:
    """Remove the innermost value that the user set on the way to this key."""
    key, _, rest = dotted.partition(".")
    if key not in spec or key == "method":
        return False
    if not (isinstance(spec[key], dict) and _drop(spec[key], rest)):
        del spec[key]
    return True
