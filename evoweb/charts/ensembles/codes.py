"""The code of an error-correcting ensemble."""

import numpy as np

from evoweb.charts import drawing as d
from evoweb.charts import matrices
from evoweb.charts.chart import Chart, Data, Figure, Scene

DISTANCE = r"d(a, b) = \sum_t [M_{at} \ne M_{bt}]"
CORRECTS = r"\text{errors corrected} = \left\lfloor \frac{d_{\min} - 1}{2} \right\rfloor"


class CodeChart(Chart):
    tab, needs, follows = "model", ("min_distance",), ("step",)


class CodeMatrix(CodeChart):
    title = "The code matrix"
    reading = (
        "Each member learns one column, which splits the classes into blue (1) and grey (0); a row "
        "of data gets the class whose code word is nearest to the members' answers."
    )
    formula = (r"\hat{y} = \text{arg} \, \min_c \sum_t [h_t(x) \ne M_{ct}]",)

    def data(self, scene: Scene) -> Data:
        code = np.asarray(scene.at.code, np.uint8)
        members = (f"member {number}" for number in range(1, code.shape[1] + 1))
        return matrices.matrix_data("class", scene.at.classes, members, code)

    def draw(self, data: Data, scene: Scene) -> Figure:
        classes, code = matrices.matrix_of(data)
        gaps = {"xgap": int(code.shape[1] <= 100), "ygap": int(len(code) <= 50)}
        trace = matrices.bits(code, "Member %{x}", **gaps)
        x = d.axis("Member", showgrid=False, zeroline=False, **d.whole_ticks(code.shape[1]))
        return d.figure([trace], x, d.labelled_axis("Class", classes, autorange="reversed"))


class CodeDistances(CodeChart):
    title = "Distances between code words"
    reading = (
        "The closest pair of classes sets how many members may be wrong on a row without changing"
        " its prediction."
    )
    formula = (DISTANCE, CORRECTS)

    def data(self, scene: Scene) -> Data:
        classes = scene.at.classes
        names = (f"to {label}" for label in classes)
        return matrices.matrix_data("class", classes, names, np.asarray(scene.at.code_distances))

    def draw(self, data: Data, scene: Scene) -> Figure:
        classes, distances = matrices.matrix_of(data)
        apart = np.where(np.eye(len(classes)), np.nan, distances)
        trace = matrices.counts(apart, "Bits")
        least = int(np.nanmin(apart))
        note = f"Least distance: {least}. Wrong members always corrected: {max(least - 1, 0) // 2}."
        axis = d.labelled_axis("Class", classes)
        size = {"width": matrices.least_width(axis, len(classes))}
        return d.figure([trace], axis, axis | {"autorange": "reversed"}, note, meta=size)
