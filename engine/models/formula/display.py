"""Notations for readers, with rounded constants: plain text, LaTeX and MathML."""

import html

from engine.latex import latex_text
from engine.models.formula.expression import Expression, Input
from engine.models.formula.printing import (
    ATOM,
    GATES,
    POWER,
    PRODUCT,
    Piece,
    Printer,
    rounded,
)


class Text(Printer):
    times, power = "·", "{}^{}"
    templates = {"abs": "|{}|", "less": "[{} < {}]", "greater": "[{} > {}]"}
    infix = {gate: f"{{}} {gate} {{}}" for gate in GATES} | {"not": "not {}"}

    def number(self, value: float, digits: int) -> Piece:
        return rounded(value, digits), ATOM

    def variable(self, source: Input) -> str:
        name, category = source.words(self.encoding)
        if category is not None:
            return f"[{name} = {category}]"
        return name if name.isidentifier() else f"`{name}`"


class Latex(Printer):
    times, power, brackets = r" \cdot ", "{{{}}}^{{{}}}", r"\left({}\right)"
    templates = {
        "sqrt": r"\sqrt{{{}}}",
        "abs": r"\left|{}\right|",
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

    def number(self, value: float, digits: int) -> Piece:
        mantissa, _, exponent = rounded(value, digits).partition("e")
        if not exponent:
            return mantissa, ATOM
        return rf"{mantissa} \times 10^{{{int(exponent)}}}", PRODUCT

    def text(self, words: str) -> str:
        return rf"\text{{{latex_text(words)}}}"

    def variable(self, source: Input) -> str:
        name, category = source.words(self.encoding)
        if category is None:
            return self.text(name)
        return rf"\left[{self.text(name)} = {self.text(str(category))}\right]"

    def other(self, name: str, arguments: list[str]) -> str:
        return rf"\operatorname{{{name}}}\left({', '.join(arguments)}\right)"

    def quotient(self, above: Expression, below: Expression) -> Piece:
        return rf"\frac{{{self.write(above)}}}{{{self.write(below)}}}", POWER


def _operator(sign: str) -> str:
    return f"<mo>{sign}</mo>"


def _fenced(inside: str, left: str = "(", right: str = ")") -> str:
    return f"<mrow>{_operator(left)}{inside}{_operator(right)}</mrow>"


class MathML(Printer):
    """For pages. Users' words are escaped."""

    times, brackets = _operator("·"), _fenced("<mrow>{}</mrow>")
    signs = {"+": _operator("+"), "-": _operator("−")}
    power = "<msup><mrow>{}</mrow><mn>{}</mn></msup>"
    templates = {
        "sqrt": "<msqrt>{}</msqrt>",
        "abs": _fenced("<mrow>{}</mrow>", "|", "|"),
        "less": _fenced("{}<mo>&lt;</mo>{}", "[", "]"),
        "greater": _fenced("{}<mo>&gt;</mo>{}", "[", "]"),
    }
    infix = {gate: f"{{}}{_operator(s)}{{}}" for gate, s in zip(GATES, "∧∨⊕↑↓", strict=False)}
    infix["not"] = _operator("¬") + "{}"

    def number(self, value: float, digits: int) -> Piece:
        mantissa, _, exponent = rounded(value, digits).partition("e")
        if not exponent:
            return f"<mn>{mantissa}</mn>", ATOM
        tens = self.power.format("<mn>10</mn>", str(int(exponent)).replace("-", "−"))
        return f"<mn>{mantissa}</mn><mo>×</mo>{tens}", PRODUCT

    def text(self, words: str) -> str:
        return f"<mtext>{html.escape(words)}</mtext>"

    def variable(self, source: Input) -> str:
        name, category = source.words(self.encoding)
        if category is None:
            return f'<mtext class="column">{html.escape(name)}</mtext>'
        return _fenced(f"{self.text(name)}<mo>=</mo>{self.text(category)}", "[", "]")

    def other(self, name: str, arguments: list[str]) -> str:
        return f"<mi>{name}</mi>{self.brackets.format(_operator(',').join(arguments))}"

    def quotient(self, above: Expression, below: Expression) -> Piece:
        top, bottom = self.write(above), self.write(below)
        return f"<mfrac><mrow>{top}</mrow><mrow>{bottom}</mrow></mfrac>", POWER
