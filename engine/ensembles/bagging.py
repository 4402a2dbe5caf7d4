"""Bagging: a member for each bootstrap replicate, and a uniform vote or mean."""

from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from engine.data.table import Outline
from engine.ensembles.fits import Fit
from engine.ensembles.grower import Grower, Growth
from engine.ensembles.learners.base import Arrays, Cost
from engine.ensembles.learners.tree import Tree
from engine.ensembles.sample import bootstrap, error_of
from engine.ensembles.spec import AnyLearner, EnsembleSpec, cost_of, learner_field, members_field
from engine.kernels import in_place
from engine.models.rules import Rule, Vote, add_vote, add_votes
from engine.randomness import Stream


class BaggingGrower(Grower):
    columns = ("oob_error",)

    def grow(self, growth: Growth, number: int) -> Growth:
        sample, random = self.sample, self.fit.random(number)
        counts = self._bootstrap(random)
        member, outputs = self.spec.learner.fit_and_predict(sample, counts, random, self.fit.values)
        carry = {name: array.copy() for name, array in growth.carry.items()} or self._empty()
        scores, unseen, left_out = carry["scores"], carry["oob_predicted"], counts == 0
        carry["times_left_out"] += left_out
        if sample.classes:
            predicted = growth.predicted.copy() if number > 1 else np.zeros_like(outputs)
            add_votes(scores, predicted, outputs, 1.0)
            _add_votes_where(carry["oob_scores"], unseen, outputs, left_out)
        else:
            scores[:, 0] += outputs
            carry["oob_scores"][:, 0] += outputs[: len(sample)] * left_out
            unseen[:] = carry["oob_scores"][:, 0] / np.maximum(carry["times_left_out"], 1)
            predicted = scores[:, 0] / number
        return Growth((*growth.members, member), outputs, predicted, carry)

    def _bootstrap(self, random: Stream) -> np.ndarray:
        """Copies of a row are drawn together, so that none is out of a bag that holds another."""
        if self.sample.copies is None:
            return bootstrap(len(self.sample), random)
        return bootstrap(self._originals.max() + 1, random)[self._originals]

    @cached_property
    def _originals(self) -> np.ndarray:
        return np.unique(np.asarray(self.sample.copies), return_inverse=True)[1]

    def _empty(self) -> Arrays:
        rows, width = len(self.sample), self.sample.classes or 1
        return {
            "scores": np.zeros((len(self.fit.values), width)),
            "oob_scores": np.zeros((rows, width)),
            "oob_predicted": np.zeros_like(self.sample.target),
            "times_left_out": np.zeros(rows, np.int32),
        }

    def rule(self, growth: Growth) -> Rule:
        return Vote(np.ones(len(growth.members)))

    def measure(self, growth: Growth) -> tuple[list[float], Arrays]:
        predicted, counted = self.unseen_predictions(growth)
        return [error_of(predicted[counted], self.sample.target[counted])], {}

    def unseen_predictions(self, growth: Growth) -> tuple[np.ndarray, np.ndarray]:
        return growth.carry["oob_predicted"], growth.carry["times_left_out"] > 0


@in_place
def _add_votes_where(
    scores: np.ndarray, leaders: np.ndarray, labels: np.ndarray, counted: np.ndarray
) -> None:
    for row in range(len(counted)):
        add_vote(scores[row], leaders[row:], labels[row], 1.0 * counted[row])


class Bagging(EnsembleSpec):
    """Members learn from random resamples of the rows, then vote or average."""

    title: ClassVar[str] = "Bagging"

    method: Literal["bagging"] = "bagging"
    members: int = members_field(50, "One for each bootstrap replicate.")
    learner: AnyLearner = learner_field(Tree())

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        return super().defaults(raw, table) | {"learner": Tree().model_dump()}

    @property
    def rounds(self) -> int:
        return self.members

    def grower(self, fit: Fit) -> Grower:
        return BaggingGrower(self, fit)

    def cost(self, table: Outline) -> Cost:
        return cost_of(self.learner, table, self.members)
