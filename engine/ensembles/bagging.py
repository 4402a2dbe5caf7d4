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
from engine.ensembles.votes import Votes, vote_bytes
from engine.models.rules import Rule, Vote
from engine.randomness import Stream
from engine.records import Record


class BaggingGrower(Grower):
    columns = ("oob_error",)

    def grow(self, growth: Growth, number: int) -> Growth:
        sample, random = self.sample, self.fit.random(number)
        counts = self._bootstrap(random)
        member, outputs = self.spec.learner.fit_and_predict(sample, counts, random, self.fit.values)
        carry = growth.carry or self._empty()
        if sample.classes:
            before = growth.predicted if number > 1 else np.zeros_like(outputs)
            votes = Votes(carry["scores"], before, carry.get("labels"))
            scores, predicted, labels = votes.plus(outputs, 1.0, sample.classes)
        else:
            scores, labels = carry["scores"] + outputs[:, None], None
            predicted = scores[:, 0] / number
        after = {"scores": scores, "labels": labels}
        if self.fit.number == 0:  # a fold is only scored on its test rows
            after |= self._out_of_bag(carry, outputs[: len(sample)], counts == 0)
        return Growth((*growth.members, member), outputs, predicted, after)

    def _out_of_bag(self, carry: Record, outputs: np.ndarray, left_out: np.ndarray) -> Record:
        times = carry["times_left_out"] + left_out
        if self.sample.classes:
            votes = Votes(carry["oob_scores"], carry["oob_predicted"], carry.get("oob_labels"))
            scores, predicted, labels = votes.plus(outputs, left_out, self.sample.classes)
        else:
            scores, labels = carry["oob_scores"] + (outputs * left_out)[:, None], None
            predicted = scores[:, 0] / np.maximum(times, 1)
        named = {"oob_scores": scores, "oob_predicted": predicted, "oob_labels": labels}
        return named | {"times_left_out": times}

    def _bootstrap(self, random: Stream) -> np.ndarray:
        """Copies of a row are drawn together, so that none is out of a bag that holds another."""
        if self.sample.copies is None:
            return bootstrap(len(self.sample), random)
        return bootstrap(self._originals.max() + 1, random)[self._originals]

    @cached_property
    def _originals(self) -> np.ndarray:
        return np.unique(np.asarray(self.sample.copies), return_inverse=True)[1]

    def _empty(self) -> Record:
        every, unseen = Votes.empty(len(self.fit.values)), Votes.empty(len(self.sample))
        return {
            "scores": every.scores if self.sample.classes else 0.0,
            "labels": every.labels,
            "oob_scores": unseen.scores if self.sample.classes else 0.0,
            "oob_labels": unseen.labels,
            "oob_predicted": unseen.leaders,
            "times_left_out": np.zeros(len(self.sample), np.int32),
        }

    def rule(self, growth: Growth) -> Rule:
        return Vote(np.ones(len(growth.members)))

    def measure(self, growth: Growth) -> tuple[list[float], Arrays]:
        predicted, counted = self.unseen_predictions(growth)
        return [error_of(predicted[counted], self.sample.target[counted])], {}

    def unseen_predictions(self, growth: Growth) -> tuple[np.ndarray, np.ndarray]:
        return growth.carry["oob_predicted"], growth.carry["times_left_out"] > 0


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

    def bytes_a_row(self, table: Outline) -> float:
        out_of_bag = 1 / self.validation.fits
        return (1 + out_of_bag) * vote_bytes(self.members, table.classes)
