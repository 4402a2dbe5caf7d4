"""AdaBoost.M1 and SAMME.

With eps the weight of a member's mistakes, its vote is ln((1 - eps) / eps), plus ln(K - 1) in
SAMME, and the rows that it got right are multiplied by exp(-vote).
"""

import math
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.table import Outline
from engine.ensembles.fits import Fit
from engine.ensembles.grower import Grower, Growth
from engine.ensembles.learners.base import Arrays, Cost, Fitted
from engine.ensembles.learners.tree import Tree
from engine.ensembles.margins import margin_notes
from engine.ensembles.spec import AnyLearner, EnsembleSpec, cost_of, learner_field, members_field
from engine.ensembles.votes import Votes, vote_bytes
from engine.kernels import in_place, inner, kernel
from engine.models.rules import Rule, Vote
from engine.records import Record

_DEPTH = 12  # a tree without limits is soon perfect, which ends the run
BOOSTED_TREE = Tree(max_depth=_DEPTH, min_leaf=3, pruned=True)
_LEAST_WEIGHT = 1e-30  # a row must not underflow to 0, where a mistake on it would not count


class BoostingGrower(Grower):
    """The next member is always fitted a round ahead, so that a failed one is never a round."""

    columns = ("member_error", "member_vote", "error_bound")

    def grow(self, growth: Growth, number: int) -> Growth:
        growth = growth if number > 1 else self._begin()
        carry, target = growth.carry, self.sample.target
        outputs, error = carry["next_outputs"], carry["next_error"]
        stopped = "perfect_member" if error == 0 else "weak_first_member" * self._fails(error)
        vote = sum(carry["votes"]) + 1.0 if stopped else self._vote(error)
        scores, predicted, labels = _votes(growth).plus(outputs, vote, self.sample.classes)
        carry = carry | {"scores": scores, "labels": labels}
        carry |= {"error": error, "votes": [*carry["votes"], vote]}
        carry["bound"] *= math.sqrt(4 * error * (1 - error))
        following: tuple[Fitted, ...] = ()
        if not stopped:
            carry["weights"] = _reweigh(carry["weights"], outputs, target, error, math.exp(-vote))
            following = self._fit_next(carry, carry["weights"] * len(target), number + 1)
            stopped = "weak_member" * self._fails(carry["next_error"])
        return Growth(growth.members + growth.aides, outputs, predicted, carry, following, stopped)

    def _begin(self) -> Growth:
        rows, (scores, predicted, labels) = len(self.sample), Votes.empty(len(self.fit.values))
        carry: Record = {"weights": np.full(rows, 1 / rows), "scores": scores, "labels": labels}
        carry |= {"votes": [], "bound": 1.0}
        first = self._fit_next(carry, np.ones(rows), 1)
        return Growth(predicted=predicted, carry=carry, aides=first)

    def _fit_next(self, carry: Record, as_rows: np.ndarray, number: int) -> tuple[Fitted]:
        """Its outputs and its error go into `carry`."""
        sample, random = self.sample, self.fit.random(number)
        member, outputs = self.spec.learner.fit_and_predict(
            sample, as_rows, random, self.fit.values
        )
        carry["next_outputs"] = outputs
        carry["next_error"] = _weight_of_mistakes(carry["weights"], outputs, sample.target)
        return (member,)

    @cached_property
    def _rivals(self) -> int:
        return self.sample.classes - 1 if self.spec.variant == "samme" else 1

    def _fails(self, error: float) -> bool:
        return error >= self._rivals / (self._rivals + 1) - 1e-12

    def _vote(self, error: float) -> float:
        return math.log((1 - error) / error * self._rivals)

    def rule(self, growth: Growth) -> Rule:
        return Vote(self.say(growth))

    def say(self, growth: Growth) -> np.ndarray:
        return np.array(growth.carry["votes"])

    def measure(self, growth: Growth) -> tuple[list[float], Arrays]:
        """The bound on the training error, prod 2 sqrt(eps (1 - eps)), needs M1's votes."""
        carry, holds = growth.carry, self._rivals == 1 and growth.stopped != "weak_first_member"
        values = [carry["error"], carry["votes"][-1], carry["bound"] if holds else np.nan]
        scores, own = _votes(growth).with_columns_of(self.sample.target)
        return values, margin_notes(scores, own, carry["weights"])


def _votes(growth: Growth) -> Votes:
    return Votes(growth.carry["scores"], growth.predicted, growth.carry.get("labels"))


@kernel
def _reweigh(
    weights: np.ndarray, outputs: np.ndarray, target: np.ndarray, error: float, beta: float
) -> np.ndarray:
    updated, total = np.empty(len(weights)), error + (1 - error) * beta
    for row in range(len(weights)):
        factor = beta / total if outputs[row] == target[row] else 1 / total
        updated[row] = max(weights[row] * factor, _LEAST_WEIGHT)
    return updated


@in_place
def _weight_of_mistakes(weights: np.ndarray, outputs: np.ndarray, target: np.ndarray) -> float:
    """Summed in batches, which keeps the rounding of a million terms under 1e-12."""
    total = 0.0
    for start in range(0, len(weights), 1024):
        total += _sum_where_unlike(weights[start : start + 1024], outputs[start:], target[start:])
    return total


@inner("reassoc")
def _sum_where_unlike(weights: np.ndarray, outputs: np.ndarray, target: np.ndarray) -> float:
    total = 0.0
    for row in range(len(weights)):
        total += weights[row] * (outputs[row] != target[row])
    return total


class AdaBoost(EnsembleSpec):
    """Each member concentrates on the rows that the earlier ones got wrong."""

    title: ClassVar[str] = "AdaBoost"
    needs_classes: ClassVar[bool] = True
    stop_notes: ClassVar[dict[str, str]] = {
        "perfect_member": "The last member made no mistake on the training rows, so it "
        "decides alone. Boosting needs a more limited learner, such as a shallower tree.",
        "weak_member": "The next member was too weak to earn a vote, so it was dropped. "
        "A stronger learner, such as a deeper tree, would go on.",
        "weak_first_member": "The first member was too weak to boost, so it is kept alone. M1 "
        "needs an error under 1/2, and SAMME one better than guessing. Try a stronger learner.",
    }

    method: Literal["adaboost"] = "adaboost"
    members: int = members_field(50, "Each round adds one member.", "Rounds")
    learner: AnyLearner = learner_field(BOOSTED_TREE)
    variant: Literal["m1", "samme"] = Field(
        "samme",
        title="Variant",
        description="The textbook's m1 needs members that are right more than half the time; "
        "samme only needs them to beat guessing. With two classes they are the same.",
    )

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        learner, given = BOOSTED_TREE.model_dump(), raw.get("learner")
        if isinstance(given, dict):  # pruning would cut a shallow tree to a leaf, and end the run
            learner["pruned"] = given.get("max_depth", _DEPTH) == _DEPTH
        return super().defaults(raw, table) | {"learner": learner}

    @property
    def rounds(self) -> int:
        return self.members

    def grower(self, fit: Fit) -> Grower:
        return BoostingGrower(self, fit)

    def cost(self, table: Outline) -> Cost:
        return cost_of(self.learner, table, self.members + 1)

    def bytes_a_row(self, table: Outline) -> float:
        return 30 + vote_bytes(self.members, table.classes)
