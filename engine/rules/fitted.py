"""One rule set as a stand-alone predictor."""

import math
from typing import Any

import numpy as np

from engine.data.encoding import Encoding
from engine.ensembles.learners.base import Drawing, Fitted, require
from engine.rules.attributes import Attributes
from engine.rules.genome import RuleList, layout_of, pack_rules
from engine.rules.matching import classify, row_sets
from engine.rules.wording import Wording


def plain_rules(model: dict[str, Any], row: list[float]) -> tuple[Any, Any]:
    bits = []
    for column, cell in enumerate(row):
        start, known = model["starts"][column], model["known"][column]
        if math.isnan(cell):
            bits.append(start + model["blank"][column])
        elif model["ordered"][column]:
            bits.append(start + sum(cut < cell for cut in model["cuts"][start : start + known - 1]))
        else:
            bits.append(start + int(cell))
    matches = [all(allowed[bit] for bit in bits) for allowed in model["allowed"]]
    rule = [*matches, True].index(True)
    return model["conclusions"][rule], model["shares"][rule]


class FittedRules(Fitted):
    """The arrays of `Attributes`, and the rules: `allowed`, `conclusions`, `cover`, `right` and
    `shares` (of the classes). All but the first have one more row, for the default."""

    kind = "gabil"
    plain = staticmethod(plain_rules)

    @classmethod
    def of(
        cls, attributes: Attributes, rules: RuleList, default: int, counts: np.ndarray
    ) -> "FittedRules":
        """`counts` is (rules + 1, classes): the training rows that each is the first to match.

        Dead rules are left out, so what is shown is what predicts. A rule without conditions
        takes the default's place.
        """
        conclusions = np.append(rules.conclusions, default).astype(np.int32)
        last = int(np.append(rules.allowed.all(axis=1), True).argmax())
        live = np.append(np.flatnonzero(counts[:last].any(axis=1)), last)
        conclusions, votes = conclusions[live], counts[live].astype(np.float64)
        own = np.arange(len(live)), conclusions
        arrays = {"allowed": rules.allowed[live[:-1]], "conclusions": conclusions}
        arrays |= {"cover": votes.sum(axis=1), "right": votes[own]}
        votes[own] = votes.max(axis=1) + 1  # a rule's own class is always its likeliest
        arrays["shares"] = votes / votes.sum(axis=1, keepdims=True)
        return cls(arrays | attributes._asdict(), counts.shape[1])

    @property
    def attributes(self) -> Attributes:
        return Attributes(*(self.arrays[name] for name in Attributes._fields))

    @property
    def rules(self) -> RuleList:
        return RuleList(self.arrays["allowed"], self.arrays["conclusions"][:-1])

    @property
    def default(self) -> int:
        return int(self.arrays["conclusions"][-1])

    def first_matches(self, values: np.ndarray) -> np.ndarray:
        attributes, count = self.attributes, len(self.arrays["allowed"])
        layout = layout_of(attributes, count, count + 1)
        numbered = pack_rules(RuleList(self.arrays["allowed"], np.arange(count)), layout)
        sets = row_sets(attributes.codes(values), layout.bits)
        return classify(numbered[None], layout, sets, count)[0]

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.arrays["conclusions"][self.first_matches(values)]

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return self.arrays["shares"][self.first_matches(values)]

    def check(self, levels: np.ndarray) -> None:
        starts = self.expect("starts", np.int64, len(levels) + 1)
        known, blank = (self.expect(name, np.int64, len(levels)) for name in ("known", "blank"))
        ordered, widths = self.expect("ordered", np.bool_, len(levels)), np.diff(starts)
        require(starts[0] == 0 and ((known >= 1) & (known <= widths)).all(), "values")
        require(((blank >= 0) & (blank < widths)).all(), "blanks")
        require((ordered == (levels == 0)).all() and (known == levels)[~ordered].all(), "columns")
        self.expect("cuts", np.float64, starts[-1])
        count = len(self.expect("allowed", np.bool_, None, starts[-1])) + 1
        conclusions = self.expect("conclusions", np.int32, count)
        require(((conclusions >= 0) & (conclusions < self.classes)).all(), "classes")
        self.expect("shares", np.float64, count, self.classes)
        for name in ("cover", "right"):
            self.expect(name, np.float64, count)

    def importance(self, columns: int) -> np.ndarray:
        """The rows claimed by the rules that test each column."""
        tested = np.logical_or.reduceat(~self.arrays["allowed"], self.arrays["starts"][:-1], axis=1)
        return self.arrays["cover"][:-1] @ tested

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        lines = Wording.of(self.attributes, encoding, labels).sentences(self.rules, self.default)
        return Drawing("Rule set", lines=lines, note="The first rule that matches decides.")
