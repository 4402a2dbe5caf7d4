"""One pruned tree: the model that every ensemble is compared with."""

from typing import Any, ClassVar, Literal

import numpy as np

from engine.data.table import Outline
from engine.ensembles.fits import Fit
from engine.ensembles.grower import Grower, Growth
from engine.ensembles.learners.base import Cost
from engine.ensembles.learners.tree import PRUNED_TREE
from engine.ensembles.spec import AnyLearner, TableSpec, cost_of, learner_field
from engine.models.rules import Alone, Rule


class SingleGrower(Grower):
    def grow(self, growth: Growth, number: int) -> Growth:
        weights = np.ones(len(self.sample))
        random = self.fit.tie_breaks(self.spec.shared_baseline and self.spec.is_the_baseline)
        member = self.spec.learner.fit(self.sample, weights, random, soft=True)
        outputs = member.predict(self.fit.values)
        return Growth((member,), outputs, outputs, stopped="complete")

    def rule(self, growth: Growth) -> Rule:
        return Alone()


class SingleTree(TableSpec):
    """One pruned decision tree: easy to read, and the baseline for every ensemble."""

    title: ClassVar[str] = "Single tree"
    length_key: ClassVar[str] = ""
    size_key: ClassVar[str] = "learner"

    method: Literal["tree"] = "tree"
    learner: AnyLearner = learner_field(PRUNED_TREE, "Any other learner can be fitted alone too.")

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        return super().defaults(raw, table) | {"learner": PRUNED_TREE.model_dump()}

    @property
    def rounds(self) -> int:
        return 1

    @property
    def is_the_baseline(self) -> bool:
        return self.learner == PRUNED_TREE

    def grower(self, fit: Fit) -> Grower:
        return SingleGrower(self, fit)

    def cost(self, table: Outline) -> Cost:
        return cost_of(self.learner, table, 1, soft=True)

    def member_name(self, index: int) -> str:
        return self.learner.title
