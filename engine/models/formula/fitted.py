"""A formula as a predictor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from engine.data.encoding import Encoding
from engine.ensembles.learners.base import Drawing, Fitted, require
from engine.models.formula.display import Text
from engine.models.formula.expression import (
    FUNCTIONS,
    Call,
    Expression,
    Input,
    call,
    evaluate,
    parts,
)
from engine.models.formula.printing import DIGITS

NAMES = (*FUNCTIONS, "number", "input")  # stored as indices into this: add new names at the end
MAX_NESTING = 250


def _plain(arrays: dict[str, Any], row: list[float]) -> tuple[Any, Any]:
    functions: list[Any] = [
        lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / b, pow,
        min, max, lambda a, b: a < b, lambda a, b: a > b,
        lambda a, b: a > 0 and b > 0, lambda a, b: a > 0 or b > 0, lambda a, b: (a > 0) != (b > 0),
        lambda a, b: not (a > 0 and b > 0), lambda a, b: not (a > 0 or b > 0),
        lambda a: a**2, math.sqrt, abs, math.exp, math.log, math.sin, math.cos, math.tanh,
        lambda a: not a > 0, lambda a, b, c: b if a > 0 else c,
    ]  # fmt: skip
    stack: list[float] = []
    try:
        for (name, count), constant in zip(arrays["nodes"][::-1], arrays["constants"][::-1]):  # noqa: B905
            if name < len(functions):
                given = [stack.pop() for _ in range(count)]
                value = functions[name](*(given[:2] if name < 3 else given))
                for further in given[2:] if name < 3 else ():
                    value = functions[name](value, further)
            elif name == len(functions):
                value = constant
            else:
                column, category, shift, unit, blank = arrays["inputs"][int(constant)]
                cell = row[int(column)]
                number = ((blank if math.isnan(cell) else cell) - shift) / unit
                value = number if category < 0 else cell == category
            stack.append(float(value))
        scores = arrays["weights"][0]
        for weights in arrays["weights"][1:]:
            term = stack.pop()
            scores = [score + weights[k] * term for k, score in enumerate(scores)]
    except (ArithmeticError, ValueError):
        scores = [math.nan]
    scores = scores if all(map(math.isfinite, scores)) else arrays["fallback"]
    classes, graded = arrays["task"][:2]
    if not classes:
        return scores[0], None
    scores = [0.0, *scores] if classes == 2 else scores
    best = scores.index(max(scores))
    odds = [math.exp(s - scores[best]) if graded else k == best for k, s in enumerate(scores)]
    return best, [share / sum(odds) for share in odds]


class Formula(Fitted):
    """Scores are an intercept plus weighted terms. Regression has one score, the prediction. Two
    classes have one too, above 0 for the second class. More have one each, and the highest wins.

    Where the formula is undefined or overflows, the scores are the fallback's.
    """

    kind = "gp"
    plain = staticmethod(_plain)

    @classmethod
    def of(
        cls,
        terms: Sequence[Expression],
        weights: np.ndarray,
        fallback: np.ndarray,
        classes: int,
        graded: bool = False,
    ) -> Formula:
        """`weights` are (1 + terms, scores). If `graded`, the scores are log odds."""
        inputs: dict[Input, int] = {}
        nodes, constants = [], []
        for part in (part for term in terms for part in parts(term)):
            if isinstance(part, Call):
                name, count, constant = part.name, len(part.arguments), 0.0
            elif isinstance(part, Input):
                name, count, constant = "input", 0, inputs.setdefault(part, len(inputs))
            else:
                name, count, constant = "number", 0, part
            nodes.append((NAMES.index(name), count))
            constants.append(constant)
        arrays = {
            "nodes": np.array(nodes, np.int64),
            "constants": np.array(constants, np.float64),
            "inputs": np.array(list(inputs), np.float64).reshape(-1, len(Input._fields)),
            "weights": np.array(weights, np.float64),
            "fallback": np.array(fallback, np.float64),
            "task": np.array([classes, graded], np.int64),
        }
        return cls(arrays, classes)

    @classmethod
    def whole(
        cls, score: Expression, fallback: float, classes: int, graded: bool = False
    ) -> Formula:
        return cls.of([score], np.array([[0.0], [1.0]]), np.array([fallback]), classes, graded)

    @cached_property
    def inputs(self) -> list[Input]:
        return [Input(int(a), int(b), *rest) for a, b, *rest in self.arrays["inputs"].tolist()]

    @cached_property
    def terms(self) -> list[Expression]:
        stack: list[Expression] = []
        nodes = zip(self.arrays["nodes"].tolist(), self.arrays["constants"].tolist(), strict=True)
        for (index, count), constant in reversed(list(nodes)):
            if count:
                stack.append(call(NAMES[index], *(stack.pop() for _ in range(count))))
            else:
                stack.append(self.inputs[int(constant)] if NAMES[index] == "input" else constant)
        return stack[::-1]

    @property
    def graded(self) -> bool:
        return bool(self.arrays["task"][1])

    @property
    def digits(self) -> int:
        """How many it is shown with."""
        return int(next(iter(self.arrays["task"][2:]), DIGITS))

    def shown_with(self, digits: int) -> Formula:
        task = np.append(self.arrays["task"][:2], digits)
        return Formula(self.arrays | {"task": task}, self.classes)

    @cached_property
    def expressions(self) -> list[Expression]:
        """One for each score, with the terms written into it."""
        weights = self.arrays["weights"]
        if weights.tolist() == [[0.0], [1.0]]:
            return self.terms
        return [
            call("add", own[0], *map(call, ["mul"] * len(self.terms), own[1:], self.terms))
            for own in weights.T.tolist()
        ]

    @np.errstate(all="ignore")
    def raw_scores(self, values: np.ndarray) -> np.ndarray:
        """(rows, scores), before any fallback."""
        intercept, *weights = self.arrays["weights"]
        scores = np.tile(intercept, (len(values), 1))
        for term, own in zip(self.terms, weights, strict=True):
            scores += evaluate(term, values)[:, None] * own
        return scores

    def scores(self, values: np.ndarray) -> np.ndarray:
        """With a score of 0 for the first of two classes."""
        scores = self.raw_scores(values)
        scores[~np.isfinite(scores).all(axis=1)] = self.arrays["fallback"]
        return np.column_stack([np.zeros(len(scores)), scores]) if self.classes == 2 else scores

    def predict(self, values: np.ndarray) -> np.ndarray:
        scores = self.scores(values)
        return scores.argmax(axis=1).astype(np.int32) if self.classes else scores[:, 0]

    @np.errstate(over="ignore")
    def probabilities(self, values: np.ndarray) -> np.ndarray:
        if not self.graded:
            return super().probabilities(values)
        scores = self.scores(values)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def importance(self, columns: int) -> np.ndarray:
        """How often each column is read."""
        read = [part.column for t in self.terms for part in parts(t) if isinstance(part, Input)]
        return np.bincount(read, minlength=columns).astype(np.float64)

    def equations(self, encoding: Encoding) -> list[tuple[str, Expression]]:
        """What each score stands for. A member of an ensemble may answer another question."""
        labels = encoding.classes or []
        if len(labels) != self.classes:
            names = ["score"] * len(self.expressions)
        elif self.classes == 2:
            claim, (score,) = f"{encoding.target} = {labels[1]}", self.expressions
            names = [f"log odds({claim})" if self.graded else f"score({claim})"]
            logical = not any(isinstance(part, float) for part in parts(score))
            names = [f"[{claim}]"] if logical and not self.graded else names
        else:
            names = [f"score({encoding.target} = {label})" for label in labels]
        return list(zip(names or [encoding.target], self.expressions, strict=True))

    def lines(self, encoding: Encoding) -> list[str]:
        write = Text(encoding, self.digits).write
        return [f"{name} = {write(score)}" for name, score in self.equations(encoding)]

    def draw(self, encoding: Encoding, labels: list[str] | None) -> Drawing:
        note = "Constants are rounded for display only."
        return Drawing("Formula", lines=self.lines(encoding), note=note)

    def check(self, levels: np.ndarray) -> None:
        scores = self.classes if self.classes > 2 else 1
        nodes = self.expect("nodes", np.int64, None, 2)
        constants = self.expect("constants", np.float64, len(nodes))
        column, category, _, unit, _ = self.expect("inputs", np.float64, None, 5).T
        weights = self.expect("weights", np.float64, None, scores)
        self.expect("fallback", np.float64, scores)
        task = self.expect("task", np.int64, None)  # classes, graded, and perhaps digits
        require(len(task) in (2, 3) and task[0] == self.classes and 0 < self.digits < 20, "classes")
        require(((column >= 0) & (column < len(levels)) & (unit > 0)).all(), "inputs")
        known = levels[column.astype(np.int64)]
        require(
            np.where(known, (category >= 0) & (category < known), category == -1).all(), "inputs"
        )
        depths: list[int] = []
        for (index, count), constant in zip(nodes.tolist()[::-1], constants[::-1], strict=True):
            require(0 <= index < len(NAMES), "functions")
            name, arity = NAMES[index], FUNCTIONS.get(NAMES[index], (0,))[0]
            require(count == arity or (count > 2 and name in ("add", "mul")), "functions")
            require(count <= len(depths) and (name != "input" or 0 <= constant < len(unit)), "tree")
            depths.append(1 + max((depths.pop() for _ in range(count)), default=0))
        require(depths and len(depths) == len(weights) - 1 and max(depths) <= MAX_NESTING, "tree")
        powers = [
            p for t in self.terms for p in parts(t) if isinstance(p, Call) and p.name == "pow"
        ]
        exponents = [power.arguments[1] for power in powers]
        require(all(isinstance(n, float) and n > 0 and n.is_integer() for n in exponents), "powers")
