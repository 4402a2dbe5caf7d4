"""AdaBoost.M1 and SAMME.

With eps the weight of a member's mistakes, its vote is ln((1 - eps) / eps), plus ln(K - 1) in
SAMME, and the rows that it got right are multiplied by exp(-vote).
"""

import math
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.table import Outline
from engine.ensembles.fits import Fit
from engine.ensembles.grower import Grower, Growth
from engine.ensembles.learners.base import Arrays, Cost, Fitted
from engine.ensembles.learners.tree import Tree
from engine.ensembles.spec import AnyLearner, EnsembleSpec, cost_of, learner_field, members_field
from engine.kernels import kernel
from engine.models.rules import Rule, Vote, add_votes, winners

_DEPTH = 12  # a tree without limits is soon perfect, which ends the run
BOOSTED_TREE = Tree(max_depth=_DEPTH, min_leaf=3, pruned=True)
MARGIN_BINS, HARDEST_ROWS = 40, 10
_LEAST_WEIGHT = 1e-30  # a row must not underflow to 0, where a mistake on it would not count


class BoostingGrower(Grower):
    """The next member is always fitted a round ahead, so that a failed one is never a round."""

    columns = ("member_error", "member_vote", "error_bound")

    def grow(self, growth: Growth, number: int) -> Growth:
        aides, carry = (growth.aides, growth.carry) if number > 1 else self._begin()
        outputs, error, weights = carry["next_outputs"], carry["next_error"][0], carry["weights"]
        stopped = "perfect_member" if error == 0 else "weak_first_member" * self._fails(error)
        vote = carry["votes"].sum() + 1.0 if stopped else self._vote(error)
        scores = carry["scores"].copy()
        add_votes(scores, outputs, vote)
        grown = {"scores": scores, "weights": weights, "votes": np.append(carry["votes"], vote)}
        grown["errors"] = np.append(carry["errors"], error)
        following: tuple[Fitted, ...] = ()
        if not stopped:
            grown["weights"] = _reweigh(weights, outputs, self.sample.target, math.exp(-vote))
            following, grown = self._with_next(grown, number + 1)
            stopped = "weak_member" * self._fails(grown["next_error"][0])
        members = (*growth.members, *aides)
        return Growth(members, outputs, winners(scores), grown, following, stopped)

    def _begin(self) -> tuple[tuple[Fitted, ...], Arrays]:
        rows, scores = len(self.sample), np.zeros((len(self.fit.values), self.sample.classes))
        carry = {"weights": np.full(rows, 1 / rows), "votes": np.empty(0), "errors": np.empty(0)}
        return self._with_next(carry | {"scores": scores}, 1)

    def _with_next(self, carry: Arrays, number: int) -> tuple[tuple[Fitted, ...], Arrays]:
        sample, weights = self.sample, carry["weights"]
        as_rows = weights * len(sample) if number > 1 else np.ones(len(sample))
        member = self.spec.learner.fit(sample, as_rows, self.fit.random(number))
        outputs = member.predict(self.fit.values)
        error = (weights * (outputs[: len(sample)] != sample.target)).sum(keepdims=True)
        return (member,), carry | {"next_outputs": outputs, "next_error": error}

    @property
    def _rivals(self) -> int:
        return self.sample.classes - 1 if self.spec.variant == "samme" else 1

    def _fails(self, error: float) -> bool:
        return bool(error >= self._rivals / (self._rivals + 1) - 1e-12)

    def _vote(self, error: float) -> float:
        return math.log((1 - error) / error * self._rivals)

    def rule(self, growth: Growth) -> Rule:
        return Vote(growth.carry["votes"])

    def measure(self, growth: Growth) -> tuple[list[float], Arrays]:
        """The bound on the training error, prod 2 sqrt(eps (1 - eps)), needs M1's votes."""
        carry, target = growth.carry, self.sample.target
        errors, weights = carry["errors"], carry["weights"]
        holds = self._rivals == 1 and growth.stopped != "weak_first_member"
        bound = np.sqrt(4 * errors * (1 - errors)).prod() if holds else np.nan
        counts, hardest, margins = _margins(carry["scores"], target, weights)
        notes = {"margins": counts, "rows.hardest": hardest, "rows.hardest_margins": margins}
        notes["rows.hardest_weights"] = weights[hardest]
        return [errors[-1], carry["votes"][-1], bound], notes


@kernel
def _reweigh(
    weights: np.ndarray, outputs: np.ndarray, target: np.ndarray, beta: float
) -> np.ndarray:
    updated, total = np.empty(len(weights)), 0.0
    for row in range(len(weights)):
        updated[row] = weights[row] * (beta if outputs[row] == target[row] else 1.0)
        total += updated[row]
    for row in range(len(weights)):
        updated[row] = max(updated[row] / total, _LEAST_WEIGHT)
    return updated


@kernel
def _margins(
    scores: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A histogram of margins over [-1, 1]; the heaviest rows, and their margins.

    A row's margin is the share of the vote for its class less the largest share for another.
    """
    shown, total = min(HARDEST_ROWS, len(target)), 0.0
    counts, hardest = np.zeros(MARGIN_BINS, np.int32), np.zeros(shown, np.int64)
    margins, heaviest = np.zeros(shown), np.zeros(shown)
    for label in range(scores.shape[1]):
        total += scores[0, label]
    for row in range(len(target)):
        rival = 0.0
        for label in range(scores.shape[1]):
            rival = max(rival, scores[row, label] * (label != target[row]))
        margin, at = (scores[row, target[row]] - rival) / total, shown - 1
        counts[min(max(int((margin + 1) * (MARGIN_BINS / 2)), 0), MARGIN_BINS - 1)] += 1
        if weights[row] > heaviest[at]:
            while at and weights[row] > heaviest[at - 1]:
                hardest[at], margins[at] = hardest[at - 1], margins[at - 1]
                heaviest[at] = heaviest[at - 1]
                at -= 1
            hardest[at], margins[at], heaviest[at] = row, margin, weights[row]
    return counts, hardest, margins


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
