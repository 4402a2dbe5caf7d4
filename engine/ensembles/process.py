"""Grows an ensemble a round at a time in every fit, and scores it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.ensembles import report
from engine.ensembles.fits import lay_out
from engine.ensembles.grower import Growth
from engine.ensembles.learners.base import Arrays
from engine.ensembles.learners.scaling import mean_and_spread
from engine.ensembles.learners.tree import PRUNED_TREE
from engine.ensembles.probe import MEASURES, Probe
from engine.ensembles.sample import error_of
from engine.ensembles.selection import best_subset, subsets_by_size
from engine.ensembles.state import Pruned, State, load_state, save_state
from engine.models import Model
from engine.models.ranges import ranges_of
from engine.models.rules import NearestCode
from engine.process import Process
from engine.randomness import ANALYSIS
from engine.records import Record

if TYPE_CHECKING:
    from engine.data.table import Table


class EnsembleProcess(Process[State]):
    def __init__(self, spec: Any, table: Table) -> None:
        self.spec, self.task, self.table_rows = spec, table.task, len(table.frame)
        plan = spec.validation.plan(table, spec.seed)
        inputs = [name for name in table.outline.inputs if name != spec.validation.withheld]
        self.table, self._lay_out = table, partial(lay_out, table, inputs, plan, spec.seed)
        self.fits = self._lay_out(spec.reserve)
        self.main, self.error_rows, self.masked = self.fits[0], plan.error_rows, plan.masked
        self.growers = [spec.grower(fit) for fit in self.fits]
        self.actual = np.concatenate([fit.test_target for fit in self.fits])
        self.probe = Probe(self.fits)
        self.columns = ["round", "train_error", "test_error", "member_test_error"]
        self.columns += [*(f"ensemble_{name}" for name in MEASURES), *self.growers[0].columns]

    def start(self) -> tuple[State, np.ndarray]:
        nothing = tuple(Growth() for _ in self.fits)
        state, row = self.step(State(0, nothing, (), np.empty(0), np.empty(0)))
        if self.spec.is_the_baseline:
            errors = self._errors([growth.predicted for growth in state.growths])
        else:
            errors = self._baseline_errors()
        return replace(state, baseline=np.array(errors)), row

    def _baseline_errors(self) -> list[float]:
        """A shared baseline also learns from the rows that pruning keeps from the members."""
        shared = self.spec.shared_baseline
        fits = self._lay_out(0.0) if shared and self.spec.reserve else self.fits
        predicted = [
            PRUNED_TREE.fit_and_predict(
                fit.sample, np.ones(len(fit.sample)), fit.tie_breaks(shared), fit.values
            )[1]
            for fit in fits
        ]
        known = fits[0].sample.target
        on_training_rows = error_of(predicted[0][: len(known)], known)
        return [on_training_rows, error_of(self.tested(predicted), self.actual)]

    def step(self, state: State) -> tuple[State, np.ndarray]:
        number, grower, (main, *folds) = state.index + 1, self.growers[0], state.growths
        main = main if main.stopped else grower.grow(main, number)
        growths = (main, *[self._grow_fold(at, fold, number) for at, fold in enumerate(folds, 1)])
        values, notes = grower.measure(main)
        scores = self._on_test_rows if self.probe.held_out else self._on_unseen_rows
        row = np.array(
            [number, self._train_error(main.predicted), *scores(growths, notes), *values]
        )
        return State(number, growths, (*state.notes, notes), row, state.baseline), row

    def _grow_fold(self, at: int, growth: Growth, number: int) -> Growth:
        grown = growth if growth.stopped else self.growers[at].grow(growth, number)
        return grown if self.spec.reserve else grown._replace(members=())

    def _on_test_rows(self, growths: Sequence[Growth], notes: Arrays) -> list[float]:
        """The test errors of the ensemble and its newest member, then MEASURES."""
        predicted = self.tested([growth.predicted for growth in growths])
        outputs = self.tested([growth.outputs for growth in growths])
        notes["rows.predicted"] = self.probe.compact(predicted)
        notes["rows.outputs"] = self.probe.compact(outputs)
        wanted = self.growers[0].member_target(growths[0], self.actual)
        errors = error_of(predicted, self.actual), error_of(outputs, wanted)
        return [*errors, *self.probe.measure(predicted)]

    def _on_unseen_rows(self, growths: Sequence[Growth], notes: Arrays) -> list[float]:
        """Likewise without test rows. On its own rows, a member that memorises looks perfect."""
        grower, main = self.growers[0], growths[0]
        unseen, own = grower.unseen_predictions(main), grower.unseen_outputs(main)
        if own is not None:
            notes["rows.outputs"] = self.probe.compact(own)
        measures = self.probe.measure(*unseen) if unseen else [np.nan] * len(MEASURES)
        return [np.nan, np.nan, *measures]

    def tested(self, by_fit: Sequence[np.ndarray]) -> np.ndarray:
        """The test rows' part of each fit's array, joined to match `actual`."""
        parts = [part[fit.test] for part, fit in zip(by_fit, self.fits, strict=True)]
        return np.concatenate(parts) if parts[1:] else parts[0]

    def _train_error(self, predicted: np.ndarray) -> float:
        target = self.main.sample.target
        return error_of(predicted[: len(target)], target)

    def _errors(self, by_fit: Sequence[np.ndarray]) -> list[float]:
        return [self._train_error(by_fit[0]), error_of(self.tested(by_fit), self.actual)]

    def stop_reason(self, state: State) -> str | None:
        return state.growths[0].stopped or ("members" if state.index >= self.spec.rounds else None)

    def progress(self, state: State) -> float:
        return state.index / self.spec.rounds

    def save(self, state: State) -> Record:
        return save_state(state)

    def load(self, record: Record) -> State:
        return load_state(record)

    def keep(self, state: State) -> None:
        return None

    def finish(self, state: State) -> State:
        """Each fit prunes for itself, so the test error includes the cost of choosing."""
        if not self.spec.reserve or not all(len(fit.selection) for fit in self.fits):
            return state
        can_vote = not isinstance(self.growers[0].rule(state.growths[0]), NearestCode)
        largest, pairs = self.spec.prune_members, zip(self.fits, state.growths, strict=True)
        paths = [
            subsets_by_size(
                growth.members, fit.selection, largest, fit.random(1, ANALYSIS), can_vote=can_vote
            )
            for fit, growth in pairs
        ]
        by_fit = list(zip(paths, self.fits, strict=True))
        errors = []
        for size in range(len(paths[0])):
            parts = [path[: size + 1][-1].predict(fit.values[fit.test]) for path, fit in by_fit]
            errors.append(error_of(np.concatenate(parts), self.actual))
        predicted = tuple(best_subset(path).predict(fit.values) for path, fit in by_fit)
        kept = best_subset(paths[0])
        return replace(
            state, pruned=Pruned(kept, predicted, report.by_size(paths[0], errors, kept))
        )

    def summary(self, state: State) -> dict[str, Any]:
        latest = dict(zip(self.columns, state.row.tolist(), strict=True))
        predicted = state.pruned.predicted if state.pruned else [g.predicted for g in state.growths]
        train_error, test_error = self._errors(predicted)
        summary = {
            "task": self.task,
            "error_measure": "share misclassified" if self.probe.classes else "RMSE",
            "members": state.index,
            "train_error": train_error,
            "test_error": test_error,
            "tree_train_error": state.baseline[0],
            "tree_test_error": state.baseline[1],
            "error_rows": self.error_rows,
            "model_rows": self._model_rows(),
            "stop_note": self.spec.stop_notes.get(state.growths[0].stopped),
        }
        summary |= {name: latest[name] for name in ("oob_error", "min_distance") if name in latest}
        if not self.probe.classes:
            varies = len(self.actual) and np.ptp(self.actual)
            spread = mean_and_spread(self.actual)[1] if varies else np.nan
            summary["test_r2"] = 1 - np.square(test_error / spread)
        if len(self.fits) > 1:
            folds = zip(predicted[1:], self.fits[1:], strict=True)
            summary["fold_errors"] = [error_of(p[fit.test], fit.test_target) for p, fit in folds]
        if state.pruned:
            summary["kept_members"] = len(state.pruned.kept.members)
            summary["unpruned_test_error"] = latest["test_error"]
        return summary | {"masked": self.masked} if self.masked else summary

    def _model_rows(self) -> str:
        fitted, reserved = len(self.main.sample), len(self.main.selection)
        rows = f"all {fitted:,}" if fitted == self.table_rows else f"{fitted:,} training"
        chosen = f", and its members were chosen on {reserved:,} others" if reserved else ""
        return f"The saved model was fitted on {rows} rows{chosen}."

    def report(self, state: State) -> Record:
        return report.describe(self, state)

    def model(self, state: State) -> Record:
        members, rule = state.growths[0].members, self.growers[0].rule(state.growths[0])
        if state.pruned:
            members, rule = state.pruned.kept.members, state.pruned.kept.rule
        about = self._model_rows(), ranges_of(self.main.sample.values)
        return Model(self.spec.method, self.main.encoding, members, rule, *about).record()
