"""The New page's form: a method, a problem or table, and the settings generated from the spec."""

import json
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
from evoweb.comparing.contests import replicates_needed
from evoweb.datasets.models import Dataset
from evoweb.experiments import actions
from evoweb.experiments.baselines import has_baseline
from evoweb.experiments.batch_form import BatchInputs, sweepable
from evoweb.experiments.models import Experiment
from evoweb.experiments.spec_form.layout import Control, controls, options
from evoweb.experiments.spec_form.reading import read_settings
from evoweb.experiments.spec_form.shapes import help_of, title_of
from evoweb.experiments.tables import outline_of, plan_of
from evoweb.experiments.wording import rough_duration
from evoweb.jobs.queue import time_for

COLUMN_KEYS = ["validation.group", "validation.order"]  # they name a column of the table
BATCH_KEYS = ("replicates", "sample", "sweep", "baseline", "per_arm")
DELETED = "deleted"  # the choice that stands for a table that is gone
MAX_FAULTS = 8  # how many bad inputs are set aside to find the others' defaults


@dataclass
class ExperimentForm:
    owner: Any
    spec: dict[str, Any]  # only what the user set
    name: str = ""
    dataset: Dataset | None = None
    test_dataset: Dataset | None = None
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # the same key never runs twice
    batch: BatchInputs = field(default_factory=BatchInputs)
    refusal: InputError | None = None
    missing: set[str] = field(default_factory=set)  # the keys whose chosen tables are gone

    @classmethod
    def from_inputs(cls, request: HttpRequest, inputs: Any) -> "ExperimentForm":
        method = inputs.get("method")
        if method not in METHODS:
            method = "bagging" if inputs.get("dataset") else "ga"
        spec = {"method": method} | read_settings(METHODS[method], inputs)
        form = cls(request.user, spec, inputs.get("name", ""))
        form.key = inputs.get("key") or form.key
        form.batch = BatchInputs.from_inputs(inputs)
        if form.method.takes_table and inputs.get("dataset"):
            spec.pop("problem", None)
            form._choose_tables(request, inputs)
        form.batch.baseline &= form.offers_baseline
        return form

    @classmethod
    def like(cls, request: HttpRequest, experiment: Experiment) -> "ExperimentForm":
        definition = experiment.seeded_definition
        spec = {"method": experiment.runs.all()[0].spec["method"]} | definition.spec
        form = cls(request.user, spec, experiment.name_for_a_copy)
        form.batch = BatchInputs.showing(definition)
        ids = [experiment.dataset_id or DELETED, experiment.test_dataset_id or DELETED]
        keys = ["dataset", "test_dataset"][: experiment.table_count]
        form._choose_tables(request, dict(zip(keys, ids, strict=False)))
        return form

    def _choose_tables(self, request: HttpRequest, ids: Any) -> None:
        """A table that is gone stays chosen, and refused, until the user chooses otherwise."""
        for key in filter(ids.get, ["test_dataset", "dataset"]):
            try:
                setattr(self, key, owned(request, Dataset.objects.ready(), ids[key]))
            except Http404:
                self.missing.add(key)
                self.refusal = InputError(
                    "you have no such table. It may have been deleted: choose another.", key
                )
        if not self.refusal and any(
            self.other_tables.get(pk) == DELETED for pk in self.batch.tables
        ):
            self.refusal = InputError("one of these tables has been deleted. Untick it.", "sweep")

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
                idempotency_key=self.key,
                **self._batch_request,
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
        fault = self._planned if isinstance(self._planned, InputError) else None
        return self.refusal or (fault and (self._checked[1] or fault))

    @property
    def batch_error(self) -> InputError | None:
        """The fault, if it lies in the replicates or the sweep rather than in one setting."""
        error = self.error
        is_theirs = error and error.field.partition(".")[0] in BATCH_KEYS
        return error if is_theirs or (error and "(In the arm" in error.reason) else None

    @property
    def outlook(self) -> dict[str, Any]:
        if isinstance(self._planned, InputError):
            return {}
        arms, replicates, runs, work = self._planned
        seconds, workers = time_for(work, runs, self.owner.pk) if runs > 1 else (work, 1)
        counts = {"arms": len(arms), "replicates": replicates, "runs": runs, "workers": workers}
        settings = self._checked[0]
        needed = replicates_needed(arms, settings, bool(self.test_dataset)) if settings else 1
        return counts | {"time": rough_duration(seconds), "replicates_needed": needed}

    @cached_property
    def sweepable(self) -> dict[str, str]:
        return sweepable(self._controls)

    @property
    def sweep_rows(self) -> list[tuple[str, str, str]]:
        return [(key, text, self.sweepable.get(key, "")) for key, text in self.batch.rows]

    @cached_property
    def other_tables(self) -> dict[str, str]:
        if not self._has_own_table:
            return {}
        own = Dataset.objects.owned_by(self.owner).ready()
        ticked = [table for table in own if str(table.pk) in self.batch.tables]
        tables = [*own.newest_versions(), *ticked]
        names = {str(table.pk): str(table) for table in tables}
        gone = {pk: DELETED for pk in self.batch.tables if pk not in names}
        names.pop(str(self.dataset and self.dataset.pk), None)
        return names | gone

    @property
    def offers_baseline(self) -> bool:
        return has_baseline(self.spec) or any(key == "method" for key, _ in self.batch.rows)

    @property
    def _has_own_table(self) -> bool:
        return self.dataset is not None or "dataset" in self.missing

    @property
    def _batch_request(self) -> dict[str, Any]:
        return self.batch.request(str(self.dataset.pk) if self.dataset else None)

    @cached_property
    def _planned(self) -> tuple[list[dict[str, Any]], int, int, float] | InputError:
        """Arms, replicates, runs, and seconds of computing."""
        try:
            tables = {"dataset": self.dataset, "test_dataset": self.test_dataset}
            plan = plan_of(
                Experiment(owner=self.owner, spec=self.spec, **tables, **self._batch_request)
            )
            return plan.arms, plan.replicates, plan.count, plan.count * plan.seconds_a_run()
        except InputError as error:
            return error

    @property
    def _outline(self) -> Outline | None:
        test = self.test_dataset if self.dataset else None
        return outline_of(Experiment(dataset=self.dataset, test_dataset=test))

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
        unused = settings.unused_keys() if settings else set()
        for control in controls(self.method, self.spec, filled):
            if control.key in unused and not control.changed:  # if set, it shows its error
                continue
            if control.key == "problem":  # it is null only beside a table, which hides it
                control.options = [option for option in control.options if option.value != "None"]
            if not (self._has_own_table and control.key == "problem"):
                made.append(control)
        page = Control("", "page", children=made)
        for key in COLUMN_KEYS:
            page.nearest(key).suggestions = self.dataset.outline.columns if self.dataset else []
        if self.error and not self.batch_error:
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
        choices = {"": "Built in: choose below"} | names
        training = self._table_select("dataset", "Table", choices)
        if not self._has_own_table:
            return [training]
        if self.dataset:
            training.help = _described(self.dataset.outline)
            del names[str(self.dataset.pk)]
        others = {"": "None: split the table"} | names
        test = self._table_select("test_dataset", "Separate test table", others)
        test.help = "Its rows are only ever scored."
        return [training, test]

    def _table_select(self, key: str, label: str, names: dict[str, str]) -> Control:
        current = str(chosen.pk) if (chosen := getattr(self, key)) else ""
        if key in self.missing:
            current, names = DELETED, {DELETED: "Deleted: choose another"} | names
        return Control(key, "select", label, options=options(names, current, is_default=False))


def _is_subject(control: Control) -> bool:
    return control.key in ("dataset", "test_dataset", "problem")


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
