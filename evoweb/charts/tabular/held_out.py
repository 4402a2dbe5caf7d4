"""How the model that a population ends with does on the test rows."""

import numpy as np

from engine.result import Result
from evoweb.charts.chart import Data, Figure, Scene
from evoweb.charts.ensembles.errors import Confusion, Residuals


def _of_the_default(figure: Figure, scene: Scene) -> Figure:
    """The test rows' predictions were stored as the run ended, before any formula was chosen."""
    if "model" in scene.result.report.get("front", ()):
        meta = figure["layout"].setdefault("meta", {})
        note = "This is the run's default model, and not the formula chosen since."
        meta["note"] = f"{note} {meta.get('note', '')}".strip()
    return figure


class FinalConfusion(Confusion):
    tab, title, follows = "model", "Confusion matrix of the final model", ()

    def applies(self, result: Result) -> bool:
        return "generation" in result.history and "confusion" in result.report

    def counts(self, scene: Scene) -> tuple[list[str], np.ndarray]:
        report = scene.result.report
        labels = [*map(str, report["classes"]), "(not in training)"]
        return labels[: len(report["confusion"])], report["confusion"]

    def draw(self, data: Data, scene: Scene) -> Figure:
        return _of_the_default(super().draw(data, scene), scene)


class FinalResiduals(Residuals):
    tab, title, follows = "model", "Residuals of the final model", ()

    def applies(self, result: Result) -> bool:
        return "generation" in result.history and "predicted" in result.report.get("rows", ())

    def actual_and_predicted(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        rows = scene.result.report["rows"]
        return rows["actual"], rows["predicted"]

    def draw(self, data: Data, scene: Scene) -> Figure:
        return _of_the_default(super().draw(data, scene), scene)
