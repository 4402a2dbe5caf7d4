"""How well an ensemble predicts."""

from typing import ClassVar

import numpy as np

from engine.result import Result
from evoweb.charts import drawing as d
from evoweb.charts import matrices
from evoweb.charts.chart import Chart, Data, Figure, Scene


def errs_in_shares(result: Result) -> bool:
    """A regression's errors are in the target's units instead."""
    return result.summary.get("task") != "regression"


def error_axis(result: Result) -> dict[str, object]:
    measure = result.summary["error_measure"]
    title = measure[:1].upper() + measure[1:]
    return (d.share_axis if errs_in_shares(result) else d.axis)(title, rangemode="tozero")


class EnsembleChart(Chart):
    needs = ("round",)

    def has(self, result: Result, part: str) -> bool:
        return super().applies(result) and getattr(result.at(-1), part) is not None


class ErrorByRound(Chart):
    tab, title = "overview", "Training and test error"
    reading = (
        "Judge by the test error: the model earns its size where that line lies below the "
        "single pruned tree's."
    )
    formula = (
        r"\text{classes: } \frac{1}{N} \sum_{i=1}^{N} [\hat{y}_i \ne y_i]",
        r"\text{numbers: } \sqrt{\frac{1}{N} \sum_{i=1}^{N} (\hat{y}_i - y_i)^2}",
    )
    needs, least_steps = ("train_error", "test_error"), 2
    names = {
        "test_error": "Test",
        "train_error": "Training",
        "oob_error": "Out of bag",
    }

    def data(self, scene: Scene) -> Data:
        summary, rounds = scene.result.summary, len(scene.result.steps)
        levels = [key for key in ("tree_test_error", "tree_train_error") if key in summary]
        tree = {key: np.full(rounds, summary[key], float) for key in levels}
        return scene.history(*self.names) | tree

    def draw(self, data: Data, scene: Scene) -> Figure:
        x = data[scene.step_name]
        data = {name: column for name, column in data.items() if np.isfinite(column).any()}
        traces = d.lines(data, self.names)
        for key, name, dash in [("test", "test", "dash"), ("train", "training", "dot")]:
            if (tree := data.get(f"tree_{key}_error")) is not None:
                traces.append(d.line(x, tree, f"One tree, {name}", d.GREY, dash=dash, width=1.4))
        note = scene.result.summary.get("error_rows") or ""
        return d.over_steps(traces, scene.step_name, error_axis(scene.result), note)


class MemberErrors(Chart):
    tab, title = "overview", "Each member alone"
    reading = (
        "The gap between the dots and the line is what combining gains; it is wide when members "
        "err on different rows."
    )
    formula = ErrorByRound.formula
    needs, least_steps = ("member_test_error", "test_error"), 2

    def applies(self, result: Result) -> bool:
        return super().applies(result) and bool(np.isfinite(result.history["test_error"]).any())

    def data(self, scene: Scene) -> Data:
        return scene.history(*self.needs, "out_of_fold_error")

    def draw(self, data: Data, scene: Scene) -> Figure:
        x = data[scene.step_name]
        alone = d.points(x, data["member_test_error"], "That round's member, test", d.ORANGE)
        traces = [alone, d.line(x, data["test_error"], "Ensemble, test", d.BLUE)]
        if "out_of_fold_error" in data:
            traces.insert(1, d.points(x, data["out_of_fold_error"], "Out of fold", d.GREEN))
        return d.over_steps(traces, scene.step_name, error_axis(scene.result))


class Confusion(EnsembleChart):
    tab, title = "overview", "Confusion matrix"
    reading = (
        "Rows on the diagonal were predicted rightly; any other cell shows which class was taken "
        "for which."
    )
    formula = (r"C_{ab} = |\{ i : y_i = a, \hat{y}_i = b \}|",)
    follows: ClassVar[tuple[str, ...]] = ("step",)

    def applies(self, result: Result) -> bool:
        return self.has(result, "confusion")

    def counts(self, scene: Scene) -> tuple[list[str], np.ndarray]:
        return scene.at.confusion

    def data(self, scene: Scene) -> Data:
        labels, matrix = self.counts(scene)
        return matrices.matrix_data(
            "actual", labels, (f"predicted {label}" for label in labels), matrix
        )

    def draw(self, data: Data, scene: Scene) -> Figure:
        labels, matrix = matrices.matrix_of(data)
        trace = matrices.counts(matrix, "Rows")
        x, y = d.labelled_axis("Predicted class", labels), d.labelled_axis("Actual class", labels)
        note, size = f"{matrix.sum():,} test rows.", {"width": matrices.least_width(y, len(labels))}
        return d.figure([trace], x, y | {"autorange": "reversed"}, note, meta=size)


class Residuals(EnsembleChart):
    tab, title = "overview", "Residuals"
    reading = (
        "A level cloud around zero is good; a slope or a funnel is structure that the model has "
        "missed."
    )
    formula = (r"e_i = y_i - \hat{y}_i",)
    follows: ClassVar[tuple[str, ...]] = ("step",)
    per_row = True

    def applies(self, result: Result) -> bool:
        return self.has(result, "residuals")

    def actual_and_predicted(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        return scene.at.residuals

    def data(self, scene: Scene) -> Data:
        actual, predicted = self.actual_and_predicted(scene)
        return {"actual": actual, "predicted": predicted, "residual": actual - predicted}

    def draw(self, data: Data, scene: Scene) -> Figure:
        residual = data["residual"]
        extremes = [residual.argmin(), residual.argmax()]
        shown = np.union1d(d.spread(len(residual), d.MAX_POINTS - 2), extremes)
        trace = d.points(data["predicted"][shown], residual[shown], "", d.BLUE, opacity=0.55)
        note = f"{len(shown):,} of {len(residual):,} rows." * (len(shown) < len(residual))
        x, y = "Prediction (the target's units)", "Actual less predicted"
        return d.figure([trace], x, y, note)


class Importance(EnsembleChart):
    tab, title = "overview", "Column importance"
    reading = (
        "The longer the bar, the more the model relies on that column; columns that repeat each "
        "other split their credit."
    )
    formula = (r"\text{share}_c = \frac{\text{gain from } c}{\sum_j \text{gain from } j}",)

    def applies(self, result: Result) -> bool:
        return super().applies(result) and bool(result.at(-1).importance)

    def data(self, scene: Scene) -> Data:
        return d.pairs_data("column", "share", scene.result.at(-1).importance)

    def draw(self, data: Data, scene: Scene) -> Figure:
        return d.ranking(data, d.share_axis("Share of the importance"), "Column")
