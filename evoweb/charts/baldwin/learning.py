"""The Baldwin effect: what is innate, what is learned, and the kinds of learning side by side."""

from typing import Any, ClassVar

import numpy as np

from engine.result import Result
from evoweb.charts import drawing as d
from evoweb.charts.chart import Chart, Data, Figure, Scene

KINDS = {
    "none": ("No learning", d.GREY),
    "baldwinian": ("Baldwinian", d.BLUE),
    "lamarckian": ("Lamarckian", d.ORANGE),
}
FITNESS = (
    r"\text{network: } f = \frac{1}{T + 1} \sum_{t=0}^{T} a_t - \text{cost} \times "
    r"\text{trainable share}",
    r"a_t = \text{accuracy after } t \text{ steps, or } 1 / (1 + \text{standardised MSE})",
    r"\text{needle: } f = 1 + (\text{genes} - 1) \frac{\text{guesses left}}{\text{guesses}}",
)
DIVERSITY = (
    r"\text{diversity} = \text{the share of signs, or of a needle's genes, that differ in a pair}",
)


def _over_generations(traces: list[d.Trace], scene: Scene, y: Any, note: str = "") -> Figure:
    """With a mark where the environment changes."""
    change = scene.result.spec["change_at"]
    marks = [d.mark(change, "The task changes", d.RED)] if change else []
    return d.over_steps(traces, scene.step_name, y, note, shapes=marks)


def _performance(result: Result) -> tuple[str, str, dict[str, Any]]:
    """The columns for before and after learning, and their axis."""
    if "mean_innate_fitness" in result.history:
        return "mean_innate_fitness", "mean_fitness", d.axis("Mean fitness")
    columns = "mean_innate_accuracy", "mean_learned_accuracy"
    if result.summary["task"] == "regression":
        return *columns, d.axis("Mean of 1 / (1 + standardised MSE)")
    return *columns, d.share_axis("Mean accuracy")


class LearningChart(Chart):
    tab = "overview"
    needs = ("mean_trainable_share",)


class InnateAndLearned(LearningChart):
    title = "Innate and learned"
    reading = (
        "The gap is what a life of learning adds; when it closes from below, what had to be "
        "learned has become innate."
    )
    formula = (r"\text{innate} = a_0 \qquad \text{learned} = a_T", *FITNESS)

    def data(self, scene: Scene) -> Data:
        return scene.history(*_performance(scene.result)[:2])

    def draw(self, data: Data, scene: Scene) -> Figure:
        innate, learned, y = _performance(scene.result)
        names = {learned: "After learning", innate: "At birth"}
        return _over_generations(d.lines(data, names), scene, y)


class TrainableShare(LearningChart):
    title = "Trainable genes"
    reading = (
        "The share rises while learning pays, and falls once good values are inherited and "
        "learning only costs."
    )
    formula = (r"\text{share} = \frac{\text{trainable or undecided genes}}{\text{all genes}}",)

    def data(self, scene: Scene) -> Data:
        data = scene.history("mean_trainable_share", "mean_wrong_share")
        if "mean_wrong_share" in data:
            data["mean_right_share"] = 1 - data["mean_trainable_share"] - data["mean_wrong_share"]
        return data

    def draw(self, data: Data, scene: Scene) -> Figure:
        names = {
            "mean_trainable_share": "Undecided" if "mean_wrong_share" in data else "Trainable",
            "mean_wrong_share": "Wrong",
            "mean_right_share": "Right",
        }
        y = d.share_axis("Share of all genes", rangemode="tozero")
        return _over_generations(d.lines(data, names), scene, y)


class SideBySide(LearningChart):
    """One line for each kind of learning, in an experiment that sweeps `learning`."""

    compares = "learning"
    shows: ClassVar[tuple[str, ...]] = ()  # history columns, beside innate and learned

    def data(self, scene: Scene) -> Data:
        runs = scene.arms("learning") or [scene.result]
        kinds = np.repeat([run.spec["learning"] for run in runs], [len(run.steps) for run in runs])
        names = ["generation", *_performance(scene.result)[:2], *self.shows]
        columns = {name: np.concatenate([run.history[name] for run in runs]) for name in names}
        return {"learning": kinds} | columns

    def lines(self, data: Data, x: str, y: str, suffix: str = "", **look: Any) -> list[d.Trace]:
        return [
            d.line(data[x][own], data[y][own], name + suffix, colour, **look)
            for kind, (name, colour) in KINDS.items()
            if (own := data["learning"] == kind).any()
        ]


class KindsOfLearning(SideBySide):
    title = "Three kinds of learning"
    reading = (
        "Solid lines are after learning and dotted ones at birth; where the dotted Baldwinian "
        "line rises, ability has become innate although nothing learned is inherited."
    )
    formula = InnateAndLearned.formula

    def draw(self, data: Data, scene: Scene) -> Figure:
        innate, learned, y = _performance(scene.result)
        at_birth = self.lines(data, "generation", innate, ", at birth", dash="dot")
        traces = self.lines(data, "generation", learned)
        traces += [trace | {"showlegend": False} for trace in at_birth]
        return _over_generations(traces, scene, y)


class KindsTrainable(SideBySide):
    title = "Trainable genes, by kind of learning"
    reading = "The sooner good values are inherited, the sooner the cost drives learning out."
    formula, shows = TrainableShare.formula, ("mean_trainable_share",)

    def draw(self, data: Data, scene: Scene) -> Figure:
        y = d.share_axis("Share of all genes", rangemode="tozero")
        return _over_generations(self.lines(data, "generation", *self.shows), scene, y)


class KindsDiversity(SideBySide):
    title = "Diversity, at equal generations"
    reading = "Learning is said to keep the gene pool diverse; see whether its lines lie higher."
    formula, shows = DIVERSITY, ("diversity",)

    def draw(self, data: Data, scene: Scene) -> Figure:
        y = d.share_axis("Diversity", rangemode="tozero")
        return _over_generations(self.lines(data, "generation", "diversity"), scene, y)


class DiversityByPerformance(SideBySide):
    title = "Diversity, at equal performance"
    reading = (
        "Each line runs through the generations; a higher one had spent less of its diversity to "
        "get as far."
    )
    formula, shows = DIVERSITY, ("diversity",)

    def draw(self, data: Data, scene: Scene) -> Figure:
        _, learned, x = _performance(scene.result)
        y = d.share_axis("Diversity", rangemode="tozero")
        return d.figure(self.lines(data, learned, "diversity"), x, y, showlegend=True)
