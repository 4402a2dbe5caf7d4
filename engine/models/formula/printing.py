"""Writes an expression out: for reading, as LaTeX, or as code that keeps every digit."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from engine.data.encoding import Encoding
from engine.models.formula.expression import Call, Expression, Input, call
from engine.models.formula.simplify import is_truth

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a piece of text holds together
Piece = tuple[str, int]

DIGITS = 4  # shown; models and code are never rounded
GATES = ("and", "or", "xor", "nand", "nor", "not")


class Printer(ABC):
    times: ClassVar[str]
    brackets: ClassVar[str] = "({})"
    power: ClassVar[str]
    templates: ClassVar[dict[str, str]] = {}  # their arguments come without brackets
    infix: ClassVar[dict[str, str]] = {}  # theirs come in brackets where needed
    exact: ClassVar[bool] = False

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding

    @abstractmethod
    def number(self, value: float, digits: int = DIGITS) -> Piece:
        """Of a value that is not negative."""

    @abstractmethod
    def variable(self, source: Input) -> str: ...

    def condition(self, expression: Expression) -> str:
        return self.within(expression, POWER if is_truth(expression) else SUM)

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
            return f"-{self.within(positive, PRODUCT)}", SUM
        if isinstance(expression, Input):
            return self._input(expression)
        if not isinstance(expression, Call):
            return self.number(expression)
        name, arguments = expression
        if name in ("add", "sub"):
            return self._sum(arguments, name == "sub"), SUM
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
            return self.templates[name].format(*texts), POWER if name == "exp" else ATOM
        return self.other(name, texts), ATOM

    def _sum(self, terms: tuple[Expression, ...], subtracts: bool) -> str:
        logical = isinstance(terms[0], Call) and terms[0].name in self.infix
        text = self.within(terms[0], PRODUCT if logical else SUM)
        for term in terms[1:]:
            positive = _negated(term)
            sign = "-" if subtracts == (positive is None) else "+"
            text += f" {sign} {self.within(term if positive is None else positive, PRODUCT)}"
        return text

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
            shift = self.number(abs(source.shift), 15)[0]
            return f"{self.variable(source)} {'-' if source.shift > 0 else '+'} {shift}", SUM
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
    return f"{value:.{digits}g}" if not 1e4 <= value < 1e6 or digits > 6 else f"{value:.0f}"


class Text(Printer):
    times, power = "·", "{}^{}"
    templates = {"abs": "|{}|", "less": "[{} < {}]", "greater": "[{} > {}]"}
    infix = {gate: f"{{}} {gate} {{}}" for gate in GATES} | {"not": "not {}"}

    def number(self, value: float, digits: int = DIGITS) -> Piece:
        return rounded(value, digits), ATOM

    def variable(self, source: Input) -> str:
        name, category = source.words(self.encoding)
        if category is not None:
            return f"[{name} = {category}]"
        return name if name.isidentifier() else f"`{name}`"

    def condition(self, expression: Expression) -> str:
        return self.within(expression, POWER)


_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


class Latex(Printer):
    times, power, brackets = r" \cdot ", "{{{}}}^{{{}}}", r"\left({}\right)"
    templates = {
        "sqrt": r"\sqrt{{{}}}",
        "abs": r"\left|{}\right|",
        "exp": r"\exp\left({}\right)",
        "less": r"\left[{} < {}\right]",
        "greater": r"\left[{} > {}\right]",
    }
    infix = {
        "and": r"{} \land {}",
        "or": r"{} \lor {}",
        "xor": r"{} \oplus {}",
        "nand": r"{} \uparrow {}",
        "nor": r"{} \downarrow {}",
        "not": r"\lnot {}",
    }

    def number(self, value: float, digits: int = DIGITS) -> Piece:
        mantissa, _, exponent = rounded(value, digits).partition("e")
        if not exponent:
            return mantissa, ATOM
        return rf"{mantissa} \times 10^{{{int(exponent)}}}", PRODUCT

    def text(self, words: str) -> str:
        return rf"\text{{{words.translate(_LATEX_ESCAPES)}}}"

    def variable(self, source: Input) -> str:
        name, category = source.words(self.encoding)
        if category is None:
            return self.text(name)
        return rf"\left[{self.text(name)} = {self.text(str(category))}\right]"

    def condition(self, expression: Expression) -> str:
        return self.within(expression, POWER)

    def other(self, name: str, arguments: list[str]) -> str:
        return rf"\operatorname{{{name}}}\left({', '.join(arguments)}\right)"

    def quotient(self, above: Expression, below: Expression) -> Piece:
        return rf"\frac{{{self.write(above)}}}{{{self.write(below)}}}", POWER


class Code(Printer):
    """Users' words stay out of it: a column is `x3`, and one of its categories is `x3_1`."""

    times, power, exact = " * ", "{}**{}", True

    def number(self, value: float, digits: int = DIGITS) -> Piece:
        return repr(float(value)), ATOM

    def variable(self, source: Input) -> str:
        return f"x{source.column}" + (f"_{source.category}" if source.category >= 0 else "")

    def condition(self, expression: Expression) -> str:
        return f"({self.write(expression)} > 0)"


class Python(Code):
    """Every argument is evaluated, as in `predict`, so both meet the same undefined values."""

    templates = {
        **{name: f"math.{name}({{}})" for name in ("sqrt", "exp", "log", "sin", "cos", "tanh")},
        "less": "float({} < {})",
        "greater": "float({} > {})",
        "and": "float({} & {})",
        "or": "float({} | {})",
        "xor": "float({} != {})",
        "nand": "float(not {} & {})",
        "nor": "float(not {} | {})",
        "not": "float(not {})",
        "if": "[{2}, {1}][{0}]",
    }


def _indicator(condition: str) -> str:
    return f"sympy.Piecewise((1, {condition}), (0, True))"


class Sympy(Code):
    templates = {
        **{name: f"sympy.{name}({{}})" for name in ("sqrt", "exp", "log", "sin", "cos", "tanh")},
        **{gate: _indicator(f"sympy.{gate.title()}({{}}, {{}})") for gate in GATES},
        "not": _indicator("sympy.Not({})"),
        "less": _indicator("{} < {}"),
        "greater": _indicator("{} > {}"),
        "abs": "sympy.Abs({})",
        "min": "sympy.Min({}, {})",
        "max": "sympy.Max({}, {})",
        "if": "sympy.Piecewise(({1}, {0}), ({2}, True))",
    }
