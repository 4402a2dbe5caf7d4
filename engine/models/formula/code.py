"""Notations for machines, which keep every digit and the order of every operation."""

from engine.models.formula.expression import Expression, Input
from engine.models.formula.printing import (
    ATOM,
    GATES,
    Piece,
    Printer,
)


class Code(Printer):
    """Users' words stay out of it: a column is `x3`, and one of its categories is `x3_1`."""

    times, power, exact = " * ", "{}**{}", True

    def number(self, value: float, digits: int) -> Piece:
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
