"""Stacking: a combiner learns from the members' out-of-fold predictions."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.table import Outline
from engine.ensembles.fits import Fit
from engine.ensembles.grower import Grower, Growth
from engine.ensembles.learners.base import Arrays, Cost, Learner
from engine.ensembles.learners.linear import Linear
from engine.ensembles.learners.naive_bayes import NaiveBayes
from engine.ensembles.learners.neighbours import NearestNeighbours
from engine.ensembles.learners.tree import PRUNED_TREE
from engine.ensembles.sample import error_of
from engine.ensembles.spec import AnyLearner, EnsembleSpec, cost_of
from engine.errors import InputError
from engine.models.rules import Combine, Rule, as_inputs, member_inputs
from engine.randomness import SPLITTING, Stream
from engine.settings import BASIC

MAX_LEARNERS = 50


class StackingGrower(Grower):
    """Each round adds the next learner, and fits the combiner anew."""

    columns = ("out_of_fold_error",)

    def grow(self, growth: Growth, number: int) -> Growth:
        sample, random, everything = self.sample, self.fit.random(number), np.ones(len(self.sample))
        learner = self.spec.learners[number - 1]
        member = learner.fit(sample, everything, random, soft=True)
        answer = member.answer(self.fit.values)
        added = {"out_of_fold": self._out_of_fold(learner, random), "refitted": as_inputs(answer)}
        carry = added
        if number > 1:
            carry = {name: np.hstack([growth.carry[name], added[name]]) for name in added}
        levels = np.zeros(carry["refitted"].shape[1], np.int64)
        stacked = sample.with_inputs(carry["out_of_fold"], levels)
        combiner = self.spec.combiner.fit(stacked, everything, random, soft=True)
        outputs, predicted = answer[0], combiner.predict(carry["refitted"])
        stopped = "complete" if number == len(self.spec.learners) else ""
        carry = {} if stopped else carry  # it is rows × classes × members, and for later rounds
        carry = carry | {"unseen": self._as_outputs(added["out_of_fold"])}
        return Growth((*growth.members, member), outputs, predicted, carry, (combiner,), stopped)

    @cached_property
    def _folds(self) -> list[np.ndarray]:
        return self.sample.folds(self.spec.folds, self.fit.random(1 << 31, SPLITTING))

    def _out_of_fold(self, learner: Learner, random: Stream) -> np.ndarray:
        sample = self.sample
        inputs = np.zeros((len(sample), sample.classes or 1))
        for left_out in self._folds:
            if not left_out.all():  # a single row has no others to learn from
                member = learner.fit(sample, 1.0 - left_out, random, soft=True)
                inputs[left_out] = member_inputs(member, sample.values[left_out], soft=True)
        return inputs

    def rule(self, growth: Growth) -> Rule:
        return Combine(growth.aides[0], soft=True)

    def say(self, growth: Growth) -> np.ndarray:
        relied_on = growth.aides[0].importance(len(growth.members) * (self.sample.classes or 1))
        return relied_on.reshape(len(growth.members), -1).sum(1) / (relied_on.sum() or 1.0)

    def measure(self, growth: Growth) -> tuple[list[float], Arrays]:
        weights = np.zeros(len(self.spec.learners))
        weights[: len(growth.members)] = self.say(growth)
        return [error_of(self.unseen_outputs(growth), self.sample.target)], {"weights": weights}

    def unseen_outputs(self, growth: Growth) -> np.ndarray:
        if "unseen" in growth.carry:
            return growth.carry["unseen"]
        return self._as_outputs(growth.carry["out_of_fold"])  # a checkpoint of 0.1.0

    def _as_outputs(self, out_of_fold: np.ndarray) -> np.ndarray:
        newest = out_of_fold[:, -(self.sample.classes or 1) :]
        return newest.argmax(axis=1).astype(np.int32) if self.sample.classes else newest[:, 0]


class Stacking(EnsembleSpec):
    """Different learners predict, and a combiner learns how far to trust each."""

    title: ClassVar[str] = "Stacking"
    size_key: ClassVar[str] = "learners"

    method: Literal["stacking"] = "stacking"
    learners: list[AnyLearner] = Field(
        [PRUNED_TREE, NaiveBayes(), Linear(), NearestNeighbours()],
        min_length=1,
        max_length=MAX_LEARNERS,
        title="Learners",
        description="One member each, added a round at a time.",
        json_schema_extra=BASIC,
    )
    combiner: AnyLearner = Field(
        Linear(penalty=10),
        title="Combiner",
        description="Learns from the members' class probabilities, or their numbers.",
        json_schema_extra=BASIC,
    )
    folds: int = Field(
        5,
        ge=2,
        le=20,
        title="Inner folds",
        description="Folds of the training rows, so that the combiner sees no memorised answer.",
    )
    members: int | None = Field(
        None,
        ge=1,
        le=MAX_LEARNERS,
        title="Stop after",
        description="Use only the first so many learners. Left out, all are used.",
    )

    @property
    def rounds(self) -> int:
        return min(self.members or MAX_LEARNERS, len(self.learners))

    def check(self, table: Outline | None) -> None:
        super().check(table)
        if (rows := self.outline(table).rows) < self.folds:
            raise InputError(f"the table has only {rows} rows. Use fewer folds.", "folds")

    def grower(self, fit: Fit) -> Grower:
        return StackingGrower(self, fit)

    def cost(self, table: Outline) -> Cost:
        costs = [cost_of(learner, table, 1, soft=True) for learner in self.learners]
        members = sum(costs, Cost(0, 0))
        combiner = self.combiner.cost(table.rows, self.rounds * (table.classes or 1), table.classes)
        seconds = self.folds * members.seconds + (self.rounds + 1) / 2 * combiner.seconds
        # The combiner's inputs change in every round, so nothing derived from them lasts.
        memory = max(combiner.memory + combiner.cached, *(cost.memory for cost in costs))
        stored = members.bytes + combiner.bytes + combiner.soft_bytes
        return Cost(seconds, stored, memory, members.cached)

    def bytes_a_row(self, table: Outline) -> float:
        return 32 * self.rounds * (table.classes or 1)

    def member_name(self, index: int) -> str:
        return f"{index + 1}. {self.learners[index].title}"
