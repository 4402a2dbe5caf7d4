"""The front of accuracy against size, and one formula of it: typeset, drawn and exported."""

import numpy as np

from engine.models.formula.display import MathML, Text
from engine.models.formula.expression import Call, Expression, call, parts
from engine.programs.view import Finalist, front_of
from engine.result import Result
from engine.wording import counted
from evoweb.charts import drawing as d
from evoweb.charts import tables
from evoweb.charts.chart import Chart, Data, Figure, Scene
from evoweb.charts.ensembles.errors import ErrorByRound, error_axis, errs_in_shares
from evoweb.charts.programs.symbols import key_to
from evoweb.charts.programs.tree import tree_data, tree_figure

ERRORS = {"train_error": "Training", "choice_error": "Validation", "test_error": "Test"}
SIGNS = {"add": "+", "sub": "−", "mul": "×", "div": "÷", "pow": "^", "less": "<", "greater": ">"}
DASHES = {"default": "solid", "shown": "dot"}
DOWNLOADS = {
    "python": ("Python", ".py"),
    "latex": ("LaTeX", ".tex"),
    "sympy": ("sympy", "_sympy.py"),
}


class FrontChart(Chart):
    tab, wide = "model", True

    def applies(self, result: Result) -> bool:
        return "front" in result.report

    def front(self, scene: Scene) -> list[Finalist]:
        return scene.once("front", lambda: front_of(scene.result.report))

    def number(self, scene: Scene) -> int:
        """Of the member that the reader looks at, from 1."""
        front = scene.result.report["front"]
        wanted = scene.member or front.get("model", front["chosen"]) + 1
        return min(max(wanted, 1), len(self.front(scene)))

    def shown(self, scene: Scene) -> Finalist:
        return self.front(scene)[self.number(scene) - 1]

    def caption(self, scene: Scene) -> str:
        shown = self.shown(scene)
        place = f"Number {self.number(scene)} of {len(self.front(scene))} on the front"
        return f"{place}, {counted(shown.size, 'node')}{', the default choice' * shown.chosen}."

    def errors(self, scene: Scene) -> Data:
        front = self.front(scene)
        errors = {name: np.array([getattr(one, name) for one in front]) for name in ERRORS}
        return {
            "number": np.arange(1, len(front) + 1),
            "nodes": np.array([one.size for one in front]),
            **{name: column for name, column in errors.items() if np.isfinite(column).any()},
        }


class TypesetFormula(FrontChart):
    title = "The formula"
    reading = (
        "It is simplified and in the table's own units, with the digits that its accuracy needs."
    )
    formula = (
        r"\text{two classes: the second if the score is above 0}",
        r"\text{more classes: the one with the highest score}",
        r"[A] = 1 \text{ if } A \text{ holds, and otherwise } 0",
    )
    follows = ("member",)

    def applies(self, result: Result) -> bool:
        return "formulas" in result.report.get("front", ())

    def data(self, scene: Scene) -> Data:
        return {"equation": np.array(self.shown(scene).lines, object)}

    def draw(self, data: Data, scene: Scene) -> Figure:
        shown = self.shown(scene)
        model = shown.model
        assert model is not None
        printer = MathML(model.encoding, shown.formula.digits)
        equations = [
            [f"{printer.text(name)}<mo>=</mo>", *printer.summands(score)]
            for name, score in shown.equations
        ]
        stem = f"formula_{self.number(scene)}"
        downloads = [
            {"label": f"Download as {label}", "name": stem + suffix, "text": model.export(form)}
            for form, (label, suffix) in DOWNLOADS.items()
            if not scene.result.rows_withheld  # a model's code lists categories and typical cells
        ]
        meta = {"note": self.caption(scene), "equations": equations, "downloads": downloads}
        return {"data": [], "layout": {"meta": meta | {"lines": list(shown.lines)}}}


class Front(FrontChart):
    title = "Accuracy against size"
    reading = (
        "Each point is the most accurate program found at its size; click one to choose it, and "
        "prefer the smallest beyond which the error stops falling."
    )
    formula = ErrorByRound.formula
    follows, member_input = ("member",), ("Number on the front", "the model")

    def data(self, scene: Scene) -> Data:
        return self.errors(scene)

    def draw(self, data: Data, scene: Scene) -> Figure:
        result, nodes = scene.result, data["nodes"]
        traces = [
            d.line(nodes, data[name], label, d.PALETTE[place])
            | {"mode": "lines+markers", "marker": {"size": 7}}
            for place, (name, label) in enumerate(ERRORS.items())
            if name in data
        ]
        y = d.share_axis("Share of cases wrong", rangemode="tozero")
        y = error_axis(result) if "task" in result.summary else y
        marks = {self.number(scene) - 1: "shown", result.report["front"]["chosen"]: "default"}
        shapes = [d.mark(nodes[place], label, dash=DASHES[label]) for place, label in marks.items()]
        x = d.axis("Size (nodes)", rangemode="tozero", **d.whole_ticks(nodes.max()))
        meta = {"members": True, "most_members": len(nodes)}
        look = {"showlegend": True, "hovermode": "x unified", "meta": meta}
        return d.figure(traces, x, y, _how_chosen(result), shapes=shapes, **look)


def _how_chosen(result: Result) -> str:
    if rows := result.report["front"].get("choice_rows"):
        return (
            f"The default weighs error against size, among those that do well on {rows:,} "
            "validation rows: training rows kept from the search. Then all were fitted with those "
            "too. Test rows had no say."
        )
    return "The default weighs error against size on the training cases."


class FormulaTree(FrontChart):
    title = "As a tree"
    reading = "Each blue function takes the values of its branches, and the leaves are green."
    formula = (
        r"\text{value}(f, a_1, \dots, a_k) = f(\text{value}(a_1), \dots, \text{value}(a_k))",
    )
    follows = ("member",)

    def data(self, scene: Scene) -> Data:
        shown = self.shown(scene)
        if shown.model is None:
            return tree_data(*shown.notation.labels(shown.genome))
        terms, write = shown.formula.terms, Text(shown.model.encoding, shown.formula.digits).write
        whole = terms[0] if len(terms) == 1 else call("terms of each score", *terms)
        nodes: list[Expression] = list(parts(whole))
        labels = [SIGNS.get(n.name, n.name) if isinstance(n, Call) else write(n) for n in nodes]
        arities = [len(node.arguments) if isinstance(node, Call) else 0 for node in nodes]
        return tree_data([label.strip("`") for label in labels], arities)

    def draw(self, data: Data, scene: Scene) -> Figure:
        fitted = "Its size counts the program as it evolved, without the fitted coefficients."
        notes = [self.caption(scene), fitted * bool(self.shown(scene).model), key_to(scene)]
        return tree_figure(data, " ".join(filter(None, notes)))


class FrontTable(FrontChart):
    title = "The whole front"
    reading = "From the smallest program down, each is more accurate in the search than the last."
    formula = ErrorByRound.formula

    def data(self, scene: Scene) -> Data:
        texts = ["; ".join(one.lines) for one in self.front(scene)]
        return self.errors(scene) | {"formula": np.array(texts, object)}

    def draw(self, data: Data, scene: Scene) -> Figure:
        errors = {name: f"{label} error" for name, label in ERRORS.items()}
        headings = {"number": "Number", "nodes": "Nodes", **errors, "formula": "Formula"}
        shown = data | {"formula": tables.cut_short(data["formula"], 240)}
        return tables.table(
            shown, headings, shares=ERRORS if errs_in_shares(scene.result) else (), wraps=True
        )
