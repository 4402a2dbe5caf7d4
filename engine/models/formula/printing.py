"""How an expression is written out, in any notation: signs, brackets and precedence."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from engine.data.encoding import Encoding
from engine.models.formula.expression import Call, Expression, Input, call

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a piece of text holds together
Piece = tuple[str, int]

DIGITS = 4  # the fewest that are shown; models and code are never rounded
GATES = ("and", "or", "xor", "nand", "nor", "not")


class Printer(ABC):
    times: ClassVar[str]
    brackets: ClassVar[str] = "({})"
    signs: ClassVar[dict[str, str]] = {"+": "+", "-": "-"}
    power: ClassVar[str]
    templates: ClassVar[dict[str, str]] = {}  # their arguments come without brackets
    infix: ClassVar[dict[str, str]] = {}  # theirs come in brackets where needed
    exact: ClassVar[bool] = False

    def __init__(self, encoding: Encoding, digits: int = DIGITS) -> None:
        self.encoding, self.digits = encoding, digits

    @abstractmethod
    def number(self, value: float, digits: int) -> Piece:
        """Of a value that is not negative."""

    @abstractmethod
    def variable(self, source: Input) -> str: ...

    def condition(self, expression: Expression) -> str:
        return self.within(expression, POWER)

    def other(self, name: str, arguments: list[str]) -> str:
        return f"{name}({', '.join(arguments)})"

    def quotient(self, above: Expression, below: Expression) -> Piece:
        return f"{self.within(above, PRODUCT)} / {self.within(below, POWER)}", PRODUCT

    def write(self, expression: Expression) -> str:
        return self.piece(expression)[0]

    def within(self, expression: Expression, needed: int) -> str:
        text, holds = self.piece(expression)
        return text if holds >= needed else self.brackets.format(text)

    def piece(self, expression: Expression) -> Piece:
        if (positive := _negated(expression)) is not None:
            return self.signs["-"] + self.within(positive, PRODUCT), SUM
        if isinstance(expression, Input):
            return self._input(expression)
        if not isinstance(expression, Call):
            return self.number(expression, self.digits)
        name, arguments = expression
        if name in ("add", "sub"):
            return " ".join(self.summands(expression)), SUM
        if name == "mul":
            return self._product(arguments)
        if name == "div":
            return self.quotient(*arguments)
        if name in ("pow", "square"):
            exponent = int(arguments[1]) if name == "pow" else 2  # type: ignore[arg-type]
            return self.power.format(self.within(arguments[0], ATOM), exponent), POWER
        return self._function(name, arguments)

    def _function(self, name: str, arguments: tuple[Expression, ...]) -> Piece:
        tests = len(arguments) if name in GATES else int(name == "if")
        texts = [self.condition(argument) for argument in arguments[:tests]]
        texts += [self.write(argument) for argument in arguments[tests:]]
        if name in self.infix:
            return self.infix[name].format(*texts), POWER if name == "not" else SUM
        if name in self.templates:
            return self.templates[name].format(*texts), ATOM
        return self.other(name, texts), ATOM

    def summands(self, expression: Expression) -> list[str]:
        """Each with its sign: a long sum can break into lines between them."""
        if not isinstance(expression, Call) or expression.name not in ("add", "sub"):
            return [self.write(expression)]
        terms, subtracts = expression.arguments, expression.name == "sub"
        logical = isinstance(terms[0], Call) and terms[0].name in self.infix
        texts = [self.within(terms[0], PRODUCT if logical else SUM)]
        for term in terms[1:]:
            positive = _negated(term)
            sign = self.signs["-" if subtracts == (positive is None) else "+"]
            texts += [f"{sign} {self.within(term if positive is None else positive, PRODUCT)}"]
        return texts

    def _product(self, factors: tuple[Expression, ...]) -> Piece:
        first, *others = factors
        if not self.exact and isinstance(first, float) and self.write(first) == "1":
            return self.piece(others[0] if len(others) == 1 else call("mul", *others))
        texts = [self.within(first, PRODUCT), *(self.within(factor, POWER) for factor in others)]
        return self.times.join(texts), PRODUCT

    def _input(self, source: Input) -> Piece:
        if source.unit != 1:
            return self.quotient(source._replace(unit=1.0), source.unit)
        if source.shift:
            shift = self.number(abs(source.shift), max(15, self.digits))[0]
            sign = self.signs["-" if source.shift > 0 else "+"]
            return f"{self.variable(source)} {sign} {shift}", SUM
        return self.variable(source), ATOM


def _negated(expression: Expression) -> Expression | None:
    """The same without its sign, if it starts with a negative number."""
    if isinstance(expression, float):
        return -expression if math.copysign(1, expression) < 0 else None
    if isinstance(expression, Call) and expression.name in ("mul", "div"):
        first = _negated(expression.arguments[0])
        return None if first is None else call(expression.name, first, *expression.arguments[1:])
    return None


def rounded(value: float, digits: int) -> str:
    return f"{value:.0f}" if 10**digits <= value < 1e9 else f"{value:.{digits}g}"
