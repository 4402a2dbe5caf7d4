"""The inside of AdaBoost."""

import numpy as np

from evoweb.charts import drawing as d
from evoweb.charts import tables
from evoweb.charts.chart import Chart, Data, Figure, Scene

MARGIN = r"\text{margin}_i = \frac{V_i(y_i) - \max_{c \ne y_i} V_i(c)}{\sum_t \alpha_t}"


class BoostingChart(Chart):
    tab, needs = "model", ("member_vote",)


class WeightedErrors(BoostingChart):
    title = "Each round's weighted error"
    reading = (
        "Each member meets the rows that the others got wrong, so its weighted error climbs "
        "toward chance while the ensemble's training error falls."
    )
    formula = (
        r"\epsilon_t = \sum_i w_i \, [h_t(x_i) \ne y_i]",
        r"\text{M1: training error} \le \prod_t 2 \sqrt{\epsilon_t (1 - \epsilon_t)}",
    )
    names = {
        "member_error": "Member, weighted",
        "train_error": "Ensemble, training",
        "error_bound": "Bound on it",
    }

    def data(self, scene: Scene) -> Data:
        return scene.history(*self.names)

    def draw(self, data: Data, scene: Scene) -> Figure:
        data = {name: column for name, column in data.items() if np.isfinite(column).any()}
        y = d.share_axis("Share of weight, or of rows")
        return d.over_steps(d.lines(data, self.names), scene.step_name, y)


class Votes(BoostingChart):
    title = "Each member's vote"
    reading = "The lower a member's weighted error, the louder its say in the final prediction."
    formula = (
        r"\alpha_t = \ln \frac{1 - \epsilon_t}{\epsilon_t}",
        r"\text{SAMME adds } \ln(K - 1) \text{ for } K \text{ classes}",
    )

    def data(self, scene: Scene) -> Data:
        return scene.history("member_vote")

    def draw(self, data: Data, scene: Scene) -> Figure:
        shown = d.thinned(data["member_vote"])
        trace = d.bars(data[scene.step_name][shown], data["member_vote"][shown], "Vote", d.BLUE)
        return d.over_steps([trace], scene.step_name, "Vote (natural-log odds)")


class Margins(BoostingChart):
    title = "Margins of the training rows"
    reading = (
        "Rows left of zero are wrong; boosting keeps pushing margins to the right after the "
        "training error is zero, which is why the test error can still fall."
    )
    formula = (MARGIN, r"V_i(c) = \text{the votes for class } c \text{ on row } i")
    follows = ("step",)

    def data(self, scene: Scene) -> Data:
        edges, counts = map(np.asarray, scene.at.margins)
        return {"margin_from": edges[:-1], "margin_to": edges[1:], "rows": counts}

    def draw(self, data: Data, scene: Scene) -> Figure:
        middle = (data["margin_from"] + data["margin_to"]) / 2
        trace = d.bars(middle, data["rows"], "Rows", [d.RED if m < 0 else d.BLUE for m in middle])
        return d.figure([trace], d.axis("Margin (share of all votes)", range=[-1, 1]), "Rows")


class HardestRows(BoostingChart):
    title = "The hardest rows"
    reading = (
        "These training rows carry the most weight; they lie on a boundary, or their labels are "
        "wrong."
    )
    formula = (r"w_i \propto \exp \left( \sum_t \alpha_t \, [h_t(x_i) \ne y_i] \right)", MARGIN)
    follows, per_row = ("step",), True
    headings = {"row": "Row", "label": "Label", "weight": "Weight", "margin": "Margin"}

    def data(self, scene: Scene) -> Data:
        rows = scene.at.hardest_rows
        data = {key: np.array([row[key] for row in rows]) for key in self.headings}
        for kind, part in [("identifier", "identifiers"), ("input", "cells")]:
            for column in rows[0][part] if rows else ():
                data[f"{kind} {column}"] = np.array([row[part][column] for row in rows], object)
        return data

    def draw(self, data: Data, scene: Scene) -> Figure:
        columns = {name: name.partition(" ")[2] for name in data if name not in self.headings}
        identifiers = {
            name: text for name, text in columns.items() if name.startswith("identifier")
        }
        row = {"row": "Row in the file" if scene.at.numbered_as_in_file else "Row of those in use"}
        return tables.table(data, row | identifiers | self.headings | row | columns)
