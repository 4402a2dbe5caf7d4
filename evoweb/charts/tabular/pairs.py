"""A generation's ensemble and candidates, and the pair of them that the reader has clicked."""

from typing import Any, ClassVar

import numpy as np

from engine.analysis.information import information
from evoweb.charts import drawing as d
from evoweb.charts import matrices, tables
from evoweb.charts.chart import Chart, Data, Figure, Scene
from evoweb.charts.ensembles.members import DEFINITIONS

MAX_SHOWN_TEXT = 600


class PoolChart(Chart):
    tab, needs = "information", ("best_single_ni",)
    follows: ClassVar[tuple[str, ...]] = ("step",)


class IndividualsTable(PoolChart):
    wide = True
    headings = {"individual": "No.", "ni": "Own NI", "fitness": "Fitness", "text": "Individual"}

    def of(self, scene: Scene, places: list[int]) -> Data:
        candidates = scene.at.candidates
        individuals = candidates.individuals[places]
        return {
            "individual": individuals,
            "ni": candidates.joint_ni.diagonal()[places],
            "fitness": scene.at.fitness[individuals],
            "text": np.array(scene.at.texts(individuals.tolist())),
        }

    def table(self, data: Data, note: str, **meta: Any) -> Figure:
        shown = data | {"text": tables.cut_short(data["text"], MAX_SHOWN_TEXT)}
        return tables.table(shown, self.headings, note, wraps=True, **meta)


class EnsembleMembers(IndividualsTable):
    title = "This generation's ensemble"
    reading = (
        "The few individuals with the most adjusted NI together; a member can be useless alone."
    )
    formula = DEFINITIONS

    def data(self, scene: Scene) -> Data:
        return self.of(scene, scene.at.kept["pool"]["members"])

    def draw(self, data: Data, scene: Scene) -> Figure:
        found = scene.at.ensemble.information
        note = (
            f"Together: NI {found.ni:.3f}, sufficiency {found.sufficiency:.3f}, necessity "
            f"{found.necessity:.3f}, residual entropy {found.residual_entropy:.3f} bits, excess "
            f"entropy {found.excess_entropy:.3f} bits."
        )
        return self.table(data, note + " Saturated: too few rows share a cell." * found.saturated)


class CandidateJointNI(PoolChart):
    title = "Joint NI among the candidates"
    reading = (
        "The fittest distinct individuals, then a random share of the rest; ★ marks the ensemble. "
        "Click a cell of any matrix to see that pair."
    )
    formula = (r"w_2(i, j) = \mathrm{NI} \text{ of } Z = (Z_i, Z_j)", DEFINITIONS[1])

    def data(self, scene: Scene) -> Data:
        candidates = scene.at.candidates
        names = (f"with {name}" for name in candidates.names)
        return matrices.matrix_data(
            "individual", candidates.individuals, names, candidates.joint_ni
        )

    def draw(self, data: Data, scene: Scene) -> Figure:
        individuals, matrix = matrices.matrix_of(data)
        members = scene.at.ensemble.individuals
        labels = [f"{'★' * (each in members)}#{each}" for each in individuals.tolist()]
        hover = "%{y} and %{x}: %{z:.3f} NI<extra></extra>"
        trace = matrices.heatmap(matrix, "NI", x=labels, y=labels, zmin=0, hovertemplate=hover)
        axis = d.axis("Individual", type="category", dtick=1, tickfont={"size": 9})
        figure = matrices.square(
            trace, axis | {"tickangle": 90}, axis, scene.at.candidates.rows_note
        )
        figure["layout"]["meta"] |= {"cells": individuals.tolist(), "width": 140 + 13 * len(labels)}
        return figure


def chosen_pair(scene: Scene) -> tuple[list[int], str]:
    """Places among the candidates, and a note. Without a click, the pair with most joint NI."""
    candidates = scene.at.candidates
    individuals = candidates.individuals.tolist()
    if scene.pair and set(scene.pair) <= set(individuals):
        return [individuals.index(each) for each in dict.fromkeys(scene.pair)], ""
    others = candidates.joint_ni - 2 * np.eye(len(individuals))
    best = divmod(int(others.argmax()), len(individuals))
    return list(
        dict.fromkeys(best)
    ), "This is the best pair; choose another above, or click a cell of a matrix."


class PairTexts(IndividualsTable):
    title, follows, pair_input = "The chosen pair", ("step", "pair"), True
    reading = "A pair is worth mating where its joint NI is well above each one's own."
    formula = CandidateJointNI.formula

    def data(self, scene: Scene) -> Data:
        return self.of(scene, chosen_pair(scene)[0])

    def draw(self, data: Data, scene: Scene) -> Figure:
        (places, note), candidates = chosen_pair(scene), scene.at.candidates
        cell = places[0], places[-1]
        together = (
            f"Joint NI {candidates.joint_ni[cell]:.3f}; they share "
            f"{candidates.mutual_information[cell]:.3f} bits with each other."
        )
        among = candidates.individuals.tolist()
        pair = {"among": sorted(among), "chosen": [among[place] for place in cell]}
        return self.table(data, f"{together * (len(places) > 1)} {note}".strip(), pair=pair)


class JointTable(PoolChart):
    title, follows, per_row = "The pair against the target", ("step", "pair"), True
    reading = (
        "Each line is one combination of their outputs: they are sufficient if every line holds "
        "one value of the target, and necessary if every value lies on one line."
    )
    formula = (r"n(z_i, z_j, y) = \text{rows with those outputs and that target}",)

    def data(self, scene: Scene) -> Data:
        candidates, places = scene.at.candidates, chosen_pair(scene)[0]
        gauge = scene.result.report["gauge"]
        cells, cell = np.unique(candidates.outputs[places].T, axis=0, return_inverse=True)
        counts = np.zeros((len(cells), len(gauge["target_names"])), np.int64)
        np.add.at(counts, (cell.ravel(), candidates.target), 1)
        labels = [", ".join(gauge["output_names"][code] for code in codes) for codes in cells]
        names = (f"target {place + 1}: {name}" for place, name in enumerate(gauge["target_names"]))
        return matrices.matrix_data("outputs", labels, names, counts)

    def draw(self, data: Data, scene: Scene) -> Figure:
        (labels, counts), candidates = matrices.matrix_of(data), scene.at.candidates
        places = chosen_pair(scene)[0]
        trace = matrices.counts(counts, "Rows")
        x = d.labelled_axis("Target", scene.result.report["gauge"]["target_names"])
        who = " and ".join(candidates.names[place] for place in places)
        y = d.labelled_axis(
            f"Outputs of {who}", labels, matrices.MAX_ROW_LABEL, autorange="reversed"
        )
        found = information(candidates.outputs[places], candidates.target, candidates.available)
        note = f"Sufficiency {found.sufficiency:.3f}, necessity {found.necessity:.3f}."
        size = {"height": 440, "width": matrices.least_width(y, counts.shape[1])}
        return d.figure([trace], x, y, note, meta=size)
