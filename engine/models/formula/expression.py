"""An expression is a number, an input, or a call on expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from engine.data.encoding import Encoding


class Input(NamedTuple):
    """(a column - shift) / unit, or whether a column holds one category."""

    column: int
    category: int = -1
    shift: float = 0.0
    unit: float = 1.0
    blank: float = 0.0  # what stands in for a blank number: the training median

    def read(self, values: np.ndarray) -> np.ndarray:
        cells = values[:, self.column]
        if self.category >= 0:
            return (cells == self.category).astype(np.float64)
        return (np.where(np.isnan(cells), self.blank, cells) - self.shift) / self.unit

    def words(self, encoding: Encoding) -> tuple[str, str | None]:
        """The column's name, and the category's if there is one."""
        name = encoding.names[self.column]
        categories = encoding.columns[name]
        return name, None if categories is None else categories[self.category]


class Call(NamedTuple):
    """`add` and `mul` take two arguments or more, from left to right."""

    name: str
    arguments: tuple[Expression, ...]


Expression = float | Input | Call


def call(name: str, *arguments: Expression) -> Call:
    return Call(name, arguments)


FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "add": (2, np.add),
    "sub": (2, np.subtract),
    "mul": (2, np.multiply),
    "div": (2, np.divide),
    "pow": (2, np.power),
    "min": (2, lambda a, b: np.where(b < a, b, a)),
    "max": (2, lambda a, b: np.where(b > a, b, a)),
    "less": (2, np.less),
    "greater": (2, np.greater),
    "and": (2, lambda a, b: (a > 0) & (b > 0)),
    "or": (2, lambda a, b: (a > 0) | (b > 0)),
    "xor": (2, lambda a, b: (a > 0) != (b > 0)),
    "nand": (2, lambda a, b: ~((a > 0) & (b > 0))),
    "nor": (2, lambda a, b: ~((a > 0) | (b > 0))),
    "square": (1, np.square),
    "sqrt": (1, np.sqrt),
    "abs": (1, np.abs),
    "exp": (1, np.exp),
    "log": (1, np.log),
    "sin": (1, np.sin),
    "cos": (1, np.cos),
    "tanh": (1, np.tanh),
    "not": (1, lambda a: ~(a > 0)),
    "if": (3, lambda a, b, c: np.where(a > 0, b, c)),
}

# Where Python raises an error, from the arguments and the result. Exports then fall back too.
_UNDEFINED: dict[str, Callable[..., np.ndarray]] = {
    "div": lambda a, b, _: b == 0,
    "sqrt": lambda a, _: a < 0,
    "log": lambda a, _: a <= 0,
    "sin": lambda a, _: np.isinf(a),
    "cos": lambda a, _: np.isinf(a),
    "exp": lambda a, result: np.isinf(result) & np.isfinite(a),
    "square": lambda a, result: np.isinf(result) & np.isfinite(a),
    "pow": lambda a, _, result: np.isinf(result) & np.isfinite(a),
}


@np.errstate(all="ignore")
def evaluate(expression: Expression, values: np.ndarray) -> np.ndarray:
    """A value for each encoded row; NaN where any part of the expression is undefined."""
    undefined = np.zeros(len(values), bool)

    def value(part: Expression) -> np.ndarray:
        if isinstance(part, Input):
            return part.read(values)
        if not isinstance(part, Call):
            return np.asarray(part, np.float64)
        arity, function = FUNCTIONS[part.name]
        arguments = [value(argument) for argument in part.arguments[:arity]]
        result = np.asarray(function(*arguments), np.float64)
        if part.name in _UNDEFINED:
            np.logical_or(undefined, _UNDEFINED[part.name](*arguments, result), out=undefined)
        for further in part.arguments[arity:]:
            result = function(result, value(further))
        return result

    result = value(expression)
    return np.where(undefined, np.nan, result)


def parts(expression: Expression) -> Iterator[Expression]:
    """In prefix order."""
    waiting = [expression]
    while waiting:
        part = waiting.pop()
        yield part
        if isinstance(part, Call):
            waiting += reversed(part.arguments)
