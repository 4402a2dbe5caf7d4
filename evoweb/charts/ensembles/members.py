"""What an ensemble's members know, alone and together."""

from typing import ClassVar

import numpy as np

from engine.result import Result
from evoweb import memory_budget
from evoweb.charts import drawing as d
from evoweb.charts import matrices
from evoweb.charts.chart import Chart, Data, Figure, Scene
from evoweb.charts.ensembles.errors import EnsembleChart, error_axis
from evoweb.charts.lazy import lazy

MAX_DRAWN_MEMBERS = 100
BYTES_A_PAIR = 24  # two matrices, and the distances that order them
MEASURES = {
    "sufficiency": "Sufficiency",
    "necessity": "Necessity",
    "ni": "NI",
    "adjusted_ni": "Adjusted NI",
}
DEFINITIONS = (
    r"\text{sufficiency} = \frac{I(Y; Z)}{I(Y; X)} \qquad \text{necessity} = \frac{I(Y; Z)}{H(Z)}",
    r"\mathrm{NI} = \frac{I(Y; Z)}{I(Y; X) + H(Z) - I(Y; Z)}",
    r"\text{adjusted NI} = \frac{I(Y; Z) - E_0}{I(Y; X) + H(Z) - I(Y; Z) - E_0}",
    r"X = \text{inputs} \quad Y = \text{target} \quad Z = \text{outputs} \quad E_0 = "
    r"\text{chance level of } I",
)


def _distinct(labels: list[str]) -> list[str]:
    """Plotly would merge equal labels, so zero-width spaces tell them apart."""
    return [label + "\u200b" * labels[:place].count(label) for place, label in enumerate(labels)]


def _measures(data: Data, prefix: str = "") -> list[d.Trace]:
    traces = d.lines(data, {prefix + key: name for key, name in MEASURES.items()})
    for trace in traces[1::2]:  # each often lies right on the one before
        trace["line"]["dash"] = "dot"
    return traces


class MemberMatrix(Chart):
    tab, needs, follows = "information", ("ensemble_ni",), ("step",)
    least_steps = 2
    measure: ClassVar[str]
    unit: ClassVar[str]

    def data(self, scene: Scene) -> Data:
        if (ensemble := scene.at.ensemble) is None:
            return {"member": np.empty(0, str)}
        if not scene.complete:
            ensemble = scene.once("drawn members", lambda: ensemble.thinned(MAX_DRAWN_MEMBERS))
        memory_budget.reserve(BYTES_A_PAIR * len(ensemble.names) ** 2)
        order = ensemble.order
        names = [ensemble.names[index] for index in order]
        matrix = getattr(ensemble, self.measure)  # symmetric, so a row serves as a column
        columns = (lazy(matrix[index].take, order) for index in order)
        headings = (f"with {name}" for name in names)
        return {"member": np.array(names)} | dict(zip(headings, columns, strict=True))

    def draw(self, data: Data, scene: Scene) -> Figure:
        if (ensemble := scene.at.ensemble) is None:
            return d.nothing(scene.at.rows_note)
        names, matrix = matrices.matrix_of(data)
        if len(names) == 1:
            return d.nothing(f"The ensemble has one member in this {scene.step_name}, so no pairs.")
        hover = f"%{{y}} and %{{x}}: %{{z:.3f}} {self.unit}<extra></extra>"
        labels = [d.plain(d.shortened(name.removeprefix("member "), 30)) for name in names]
        labels = _distinct(labels)
        trace = matrices.heatmap(matrix, self.unit, x=labels, y=labels, zmin=0, hovertemplate=hover)
        if len(names) <= 8:
            trace["texttemplate"] = "%{z:.2f}"
        note = ensemble.rows_note
        if len(names) < len(ensemble.names):
            note += f" {len(names)} evenly spread members of {len(ensemble.names):,}."
        axis = d.axis("Member, grouped by likeness", type="category", nticks=12)
        figure = matrices.square(trace, axis, axis, note)
        if hasattr(ensemble, "individuals"):  # of a population: a click shows that pair
            figure["layout"]["meta"]["cells"] = ensemble.individuals[ensemble.order].tolist()
            if len(names) <= 3:
                figure["layout"]["meta"] |= {"square": False, "height": 240}
        return figure


class MemberInformation(MemberMatrix):
    title = "Mutual information between members"
    reading = (
        "Members are ordered so that a bright square is a group that repeats itself; the diagonal"
        " is each member's own entropy."
    )
    formula = (r"I(Z_i; Z_j) = H(Z_i) + H(Z_j) - H(Z_i, Z_j)",)
    measure, unit = "mutual_information", "bits"


class MemberJointNI(MemberMatrix):
    title = "Normalised information (NI) of each pair"
    reading = (
        "A cell brighter than both of its diagonal cells is a pair that knows more about the "
        "target than either member alone."
    )
    formula = (r"Z = (Z_i, Z_j)", DEFINITIONS[1], DEFINITIONS[3])
    measure, unit = "joint_ni", "NI"


class CombinedInformation(Chart):
    tab, title = "information", "The combined prediction"
    reading = (
        "Sufficiency is how much of what can be known the prediction holds, and necessity how "
        "much of the prediction is about the target; 1 is perfect."
    )
    formula, needs, least_steps = DEFINITIONS, ("round", "ensemble_ni"), 2

    def data(self, scene: Scene) -> Data:
        entropies = ["residual_entropy", "excess_entropy"]
        return scene.history(*(f"ensemble_{name}" for name in [*MEASURES, *entropies]))

    def draw(self, data: Data, scene: Scene) -> Figure:
        if np.isnan(data["ensemble_ni"]).all():
            return d.nothing(scene.at.rows_note)
        traces = _measures(data, "ensemble_")
        return d.over_steps(traces, scene.step_name, d.axis("Share (0 to 1)", rangemode="tozero"))


class TupleInformation(EnsembleChart):
    tab, title = "information", "All members' outputs together"
    reading = (
        "More members always look more sufficient and less necessary; in the shaded part too few "
        "rows share a pattern to trust it, so go by adjusted NI."
    )
    formula, least_steps = DEFINITIONS, 2

    def applies(self, result: Result) -> bool:
        return self.has(result, "ensemble")

    def data(self, scene: Scene) -> Data:
        growth = scene.result.at(-1).ensemble.growth
        measures = {key: np.array([getattr(i, key) for i in growth]) for key in MEASURES}
        saturated = np.array([each.saturated for each in growth])
        return {"members": np.arange(1, len(growth) + 1)} | measures | {"saturated": saturated}

    def draw(self, data: Data, scene: Scene) -> Figure:
        saturated = data["members"][data["saturated"]]
        shapes = [d.shading(saturated[0], saturated[-1], "saturated")] if len(saturated) else []
        y = d.axis("Share (0 to 1)", rangemode="tozero")
        return d.over_steps(_measures(data), "members", y, shapes=shapes)


class Pruning(EnsembleChart):
    tab, title = "information", "Pruning: size against error"
    reading = (
        "Members join in the order of the information that they add; the size was chosen on "
        "training rows, and the test error only scores it."
    )
    formula = DEFINITIONS

    def applies(self, result: Result) -> bool:
        return self.has(result, "pruning")

    def data(self, scene: Scene) -> Data:
        pruning = scene.result.at(-1).pruning
        keys = ["test_error", "sufficiency", "necessity", "adjusted_ni"]
        size = np.array(pruning["size"])
        names = scene.result.at(-1).member_names
        members = np.array([", ".join(names[i] for i in kept) for kept in pruning["members"]])
        measures = {key: np.array(pruning[key], float) for key in keys}
        return {"size": size} | measures | {"members": members, "chosen": size == pruning["chosen"]}

    def draw(self, data: Data, scene: Scene) -> Figure:
        size, error, chosen = data["size"], data["test_error"], data["chosen"]
        traces = [
            d.line(size, error, "Test error", d.BLUE),
            d.points(size[chosen], error[chosen], "Chosen", d.ORANGE, size=12, opacity=1),
        ]
        if (whole := scene.result.summary.get("unpruned_test_error")) is not None:
            traces.append(d.level(size, whole, "All members"))
        note = f"Kept: {d.shortened(data['members'][chosen][0], 300)}." if chosen.any() else ""
        return d.figure(traces, "Members kept", error_axis(scene.result), note)
