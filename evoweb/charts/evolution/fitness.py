"""How a search went."""

import numpy as np

from engine.result import Result
from evoweb.charts import drawing as d
from evoweb.charts.best_point import best_values
from evoweb.charts.chart import Chart, Data, Figure, Scene
from evoweb.charts.history import HistoryChart


class Fitness(Chart):
    tab, title = "overview", "Fitness"
    reading = (
        "Higher is better; the band is one standard deviation around the mean, and narrows as the"
        " population converges."
    )
    formula = (r"\bar{f} = \frac{1}{n} \sum_{i=1}^{n} f_i", r"f_{\text{best}} = \max_i f_i")
    needs = ("best_fitness", "mean_fitness")

    def data(self, scene: Scene) -> Data:
        return scene.history(*self.needs, "fitness_sd")

    def draw(self, data: Data, scene: Scene) -> Figure:
        traces = d.lines(data, {"mean_fitness": "Mean", "best_fitness": "Best"})
        if "fitness_sd" in data:
            mean, sd = data["mean_fitness"], data["fitness_sd"]
            traces.insert(0, d.band(data[scene.step_name], mean - sd, mean + sd, d.BLUE))
        return d.over_steps(traces, scene.step_name, "Fitness")


class BestByEvaluations(Chart):
    tab, title = "overview", "Best so far, by evaluations"
    reading = (
        "Evaluations are the fair measure of effort: the line that improves first found good "
        "solutions more cheaply."
    )
    formula = (r"b(k) = \max_{j \le k} f(x_j)",)
    needs = ("evaluations", "best_fitness")

    def applies(self, result: Result) -> bool:
        """A record does not stand once the environment has changed."""
        return super().applies(result) and "price_environment" not in result.history

    def data(self, scene: Scene) -> Data:
        runs = [run for run in (scene.result, scene.baseline) if run]
        data = {
            "method": np.repeat([_method(run) for run in runs], [len(run.steps) for run in runs]),
            "evaluations": np.concatenate([run.history["evaluations"] for run in runs]),
            "best_so_far": np.concatenate(
                [np.fmax.accumulate(run.history["best_fitness"]) for run in runs]
            ),
        }
        found = (best_values(run.history, run.spec) for run in runs)
        if values := [each for each in found if each is not None]:
            better = np.fmin if scene.result.spec["problem"]["goal"] == "minimise" else np.fmax
            data["best_value_so_far"] = np.concatenate([better.accumulate(v) for v in values])
        return data

    def draw(self, data: Data, scene: Scene) -> Figure:
        traces, notes, values = [], [], data.get("best_value_so_far")
        for run, colour in [(scene.result, d.BLUE), (scene.baseline, d.ORANGE)]:
            if run:
                own = data["method"] == _method(run)
                spent, fitness = data["evaluations"][own], data["best_so_far"][own]
                best = fitness if values is None else values[own]
                traces.append(d.line(spent, best, _method(run), colour, shape="hv"))
                reached = f"{d.number(best[-1])} within {spent[fitness.argmax()]:,} evaluations"
                notes.append(f"{_method(run)}: {reached}.")
        x = d.axis("Fitness evaluations", rangemode="tozero")
        y = f"Best {'fitness' if values is None else 'value'} so far"
        return d.figure(traces, x, y, " ".join(notes), showlegend=True)


def _method(result: Result) -> str:
    return result.settings.title


class FormulaValue(HistoryChart):
    tab, title = "overview", "The objective's value"
    reading = (
        "The run in the objective's own units; points where it is undefined are left out of the "
        "mean."
    )
    formula = (r"f = \begin{cases} y & \text{maximising} \\ -y & \text{minimising} \end{cases}",)
    lines = {"mean_value": "Mean", "best_value": "Best"}
    needs, y = tuple(lines), "Value of the objective"


class Crowding(HistoryChart):
    tab, title = "overview", "Diversity and crowding"
    reading = (
        "When diversity falls and one individual's copies take over, crossover has nothing left "
        "to combine."
    )
    formula = (
        r"\text{diversity} = \frac{2}{n(n-1)} \sum_{i<j} \frac{d(x_i, x_j)}{l}",
        r"\text{largest clone} = \frac{1}{n} \max_x |\{ i : x_i = x \}|",
    )
    lines = {
        "diversity": "Genes in which two individuals differ",
        "largest_clone_share": "Population in the largest clone",
    }
    needs, y = tuple(lines), d.share_axis("Share", rangemode="tozero")


class FitnessDistribution(Chart):
    tab, title = "overview", "Spread of fitness"
    reading = "Selection works on this spread: the narrower it is, the less a generation can gain."
    formula = (r"\sigma^2 = \frac{1}{n} \sum_{i=1}^{n} (f_i - \bar{f})^2",)
    needs, follows = ("fitness_sd",), ("step",)

    def data(self, scene: Scene) -> Data:
        fitness, individuals = np.unique(scene.at.fitness, return_counts=True)
        return {"fitness": fitness, "individuals": individuals}

    def draw(self, data: Data, scene: Scene) -> Figure:
        fitness = np.repeat(data["fitness"], data["individuals"])
        return d.figure([d.histogram(fitness, "Individuals")], "Fitness", "Individuals")
