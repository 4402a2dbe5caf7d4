"""Error-correcting output codes: each member learns one bit of every class's code word."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from engine.data.table import Outline
from engine.ensembles import codes
from engine.ensembles.fits import Fit
from engine.ensembles.grower import Grower, Growth
from engine.ensembles.learners.base import Arrays, Cost
from engine.ensembles.learners.tree import PRUNED_TREE
from engine.ensembles.spec import (
    MAX_MEMBERS,
    AnyLearner,
    EnsembleSpec,
    cost_of,
    learner_field,
    members_field,
)
from engine.ensembles.votes import is_sparse
from engine.errors import InputError
from engine.models.rules import NearestCode, Rule
from engine.randomness import INSTANCE, generator, stream
from engine.records import Record

_DEFAULT_BITS = 50


class CodeGrower(Grower):
    columns = ("min_distance",)

    def grow(self, growth: Growth, number: int) -> Growth:
        sample, classes = self.sample, self.sample.classes
        code = growth.carry.get("code", np.empty((classes, 0), np.uint8))
        column = self._column(code, number)
        two_sided = sample.relabelled(column[sample.target].astype(np.int32), 2)
        weights, random, values = np.ones(len(sample)), self.fit.random(number), self.fit.values
        member, outputs = self.spec.learner.fit_and_predict(two_sided, weights, random, values)
        carry, predicted = _decoded(growth.carry, np.column_stack([code, column]), outputs)
        stopped = "code_complete" if number == codes.distinct_columns(classes) else ""
        return Growth((*growth.members, member), outputs, predicted, carry, (), stopped)

    def _column(self, code: np.ndarray, number: int) -> np.ndarray:
        if self.spec.code == "exhaustive":
            return codes.exhaustive_column(len(code), number)
        return codes.random_column(code, generator(stream(self.spec.seed, INSTANCE, number << 8)))

    def rule(self, growth: Growth) -> Rule:
        return NearestCode(growth.carry["code"])

    def measure(self, growth: Growth) -> tuple[list[float], Arrays]:
        code = growth.carry["code"]
        return [codes.min_distance(codes.hamming_distances(code))], {"code": code[:, -1].copy()}

    def member_target(self, growth: Growth, actual: np.ndarray) -> np.ndarray:
        return np.append(growth.carry["code"][:, -1], 2)[actual]  # an unknown class has no bit


def _decoded(carry: Record, code: np.ndarray, outputs: np.ndarray) -> tuple[Record, np.ndarray]:
    """The next carry, and each row's nearest class.

    While the bits are few, rows keep them. Later they count their agreements with each code word.
    """
    if "agreements" in carry:
        agreements = np.array([1 - code[:, -1], code[:, -1]], np.int16).take(outputs, axis=0)
        agreements += carry["agreements"]
    else:
        earlier = carry.get("bits", np.empty((len(outputs), 0), np.uint8))
        bits = np.column_stack([earlier, outputs.astype(np.uint8)])
        if is_sparse(code.shape[1], len(code)):
            return {"code": code, "bits": bits}, codes.nearest_words(bits, code)
        agreements = np.vstack(list(codes.agreements(bits, code)))
    return {"code": code, "agreements": agreements}, agreements.argmax(axis=1).astype(np.int32)


class OutputCodes(EnsembleSpec):
    """Each member answers a different yes-or-no question about the class; a few may be wrong."""

    title: ClassVar[str] = "Output codes (ECOC)"
    needs_classes: ClassVar[bool] = True
    stop_notes: ClassVar[dict[str, str]] = {
        "code_complete": "Every way to split these classes in two now has a member."
    }

    method: Literal["ecoc"] = "ecoc"
    members: int | None = members_field(
        None,
        f"Left out, {_DEFAULT_BITS} or the whole exhaustive code. K classes can use at most "
        "2^(K−1) − 1.",
        "Bits",
    )
    learner: AnyLearner = learner_field(PRUNED_TREE)
    code: Literal["random", "exhaustive"] = Field(
        "random",
        title="Code",
        description="Random takes the best of many tries for each bit. Exhaustive uses every "
        "split of the classes in two, and suits at most 13 classes.",
    )

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        bits = None if raw.get("code") == "exhaustive" else _DEFAULT_BITS
        return super().defaults(raw, table) | {"learner": PRUNED_TREE.model_dump(), "members": bits}

    @property
    def rounds(self) -> int:
        return self.members or (MAX_MEMBERS if self.code == "exhaustive" else _DEFAULT_BITS)

    def length(self, table: Outline) -> int:
        return min(self.rounds, codes.distinct_columns(table.classes))

    def check(self, table: Outline | None) -> None:
        super().check(table)
        classes = self.outline(table).classes
        whole, least = codes.distinct_columns(classes), (classes - 1).bit_length()
        if self.code == "exhaustive" and whole > MAX_MEMBERS:
            raise InputError(
                f"the exhaustive code for {classes} classes has 2^{classes - 1} − 1 bits, and the "
                f"limit is {MAX_MEMBERS:,}. Use the random code.",
                "code",
            )
        if self.code == "exhaustive" and self.rounds < whole:
            raise InputError(
                f"the exhaustive code for {classes} classes has {whole:,} bits. Leave this out.",
                "members",
            )
        if self.rounds < least:
            raise InputError(
                f"{classes} classes need at least {least} bits to have a code word each.", "members"
            )

    def grower(self, fit: Fit) -> Grower:
        return CodeGrower(self, fit)

    def cost(self, table: Outline) -> Cost:
        bits, pairs = self.length(table), table.classes**2
        choosing = bits * (2e-4 + 2e-7 * bits + pairs * (2e-8 + 5e-11 * bits))
        decoding = bits * 1e-9 * table.rows * table.classes
        own = Cost(choosing + decoding, bits * table.classes, 50 * pairs)
        return cost_of(self.learner, table, bits, classes=2) + own

    def bytes_a_row(self, table: Outline) -> float:
        bits = self.length(table)
        return 2 * bits if is_sparse(bits, table.classes) else 6 * table.classes

    def member_name(self, index: int) -> str:
        return f"bit {index + 1}"
