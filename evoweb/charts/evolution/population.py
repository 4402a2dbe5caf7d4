"""The individuals of one generation."""

from functools import partial

import numpy as np

from evoweb.charts import drawing as d
from evoweb.charts import matrices, tables
from evoweb.charts.chart import Chart, Data, Figure, Scene
from evoweb.charts.lazy import lazy

MAX_PICTURE_ROWS, MAX_PICTURE_LOCI = 200, 1024
MAX_DOTS = 150  # of one kind
MAX_SHOWN_GENOME = 160


def _fittest_first(scene: Scene) -> np.ndarray:
    return np.argsort(-scene.at.fitness, kind="stable")


class GenePool(Chart):
    tab, title = "population", "The gene pool"
    reading = (
        "One row for each individual, the fittest on top, with 1 in blue and 0 in grey: a solid "
        "column is a locus on which the population has settled."
    )
    formula = (r"\text{cell}(i, k) = \text{bit } k \text{ of the } i \text{th fittest}",)
    methods, follows, wide = ("ga",), ("step",), True

    def data(self, scene: Scene) -> Data:
        view, order = scene.at, _fittest_first(scene)
        if scene.complete:
            loci = {str(k + 1): lazy(partial(view.locus, k), order) for k in range(view.length)}
            return {"individual": view.places[order]} | loci
        shown = order[d.spread(len(order), MAX_PICTURE_ROWS)]
        bits = view.bits(shown, MAX_PICTURE_LOCI)
        return matrices.matrix_data(
            "individual", view.places[shown], map(str, range(1, bits.shape[1] + 1)), bits
        )

    def draw(self, data: Data, scene: Scene) -> Figure:
        _, bits = matrices.matrix_of(data)
        size, length = len(scene.at.fitness), scene.at.length
        ranks = {"y0": 1, "dy": (size - 1) / max(len(bits) - 1, 1)}
        trace = matrices.bits(bits, "Rank %{y:.0f}, locus %{x}", **ranks)
        x = d.axis("Locus", showgrid=False, zeroline=False)
        y = d.axis("Rank by fitness", autorange="reversed", showgrid=False, zeroline=False)
        note = f"{len(bits)} evenly spread ranks and {bits.shape[1]:,} loci; the CSV has all."
        return d.figure([trace], x, y, note if bits.shape != (size, length) else "")


class Individuals(Chart):
    tab, title = "population", "Individuals and their parents"
    reading = (
        "Fittest first; parents are numbers in the generation before, and a copy names one parent"
        " twice."
    )
    formula = (r"\text{mid} = \frac{f(\text{parent 1}) + f(\text{parent 2})}{2}",)
    needs, follows, wide = ("best_fitness",), ("step",), True
    headings = {
        "individual": "No.",
        "island": "Island",
        "fitness": "Fitness",
        "origin": "Origin",
        "parent_1": "Parent 1",
        "parent_1_fitness": "Its fitness",
        "parent_2": "Parent 2",
        "parent_2_fitness": "Its fitness",
        "genome": "Genome",
    }

    def data(self, scene: Scene) -> Data:
        view = scene.at
        order = _fittest_first(scene)[: None if scene.complete else tables.MAX_ROWS]

        def origins(rows: np.ndarray) -> np.ndarray:
            return np.array([view.origins[i] + " + mutation" * int(view.mutated[i]) for i in rows])

        data = {"individual": view.places[order]}
        if view.islands is not None:
            data["island"] = view.islands[order].astype(int) + 1
        data |= {"fitness": view.fitness[order], "origin": lazy(origins, order)}
        for side in range(2) if view.generation else ():
            data[f"parent_{side + 1}"] = view.parents[order, side]
            data[f"parent_{side + 1}_fitness"] = view.parent_fitness[order, side]
        return data | {"genome": lazy(lambda rows: np.array(view.texts(rows), object), order)}

    def draw(self, data: Data, scene: Scene) -> Figure:
        genomes = tables.cut_short(data["genome"], MAX_SHOWN_GENOME)
        size = len(scene.at.fitness)
        note = f"The fittest {len(genomes)} of {size:,}; the CSV has all." * (len(genomes) < size)
        return tables.table(data | {"genome": genomes}, self.headings, note)


class Inheritance(Chart):
    tab, title = "population", "Children against their parents"
    reading = (
        "A dot above the line is a child that beat its parents' mean; the closer the dots lie to "
        "it, the more faithfully fitness is inherited."
    )
    formula = Individuals.formula
    needs, follows = ("price_crossover",), ("step",)

    def data(self, scene: Scene) -> Data:
        view = scene.at
        mid = view.parent_fitness.mean(axis=1)
        return {"origin": np.array(view.origins), "mid_parent": mid, "fitness": view.fitness}

    def draw(self, data: Data, scene: Scene) -> Figure:
        if scene.at.generation == 0:
            return d.nothing("Generation 0 was drawn at random, and has no parents.")
        ends = np.array([data["mid_parent"].min(), data["mid_parent"].max()])
        traces = [d.line(ends, ends, "Same as parents", d.GREY, dash="dash", width=1)]
        for origin, colour in [("crossover", d.BLUE), ("copy", d.ORANGE), ("kept", d.GREEN)]:
            own = np.flatnonzero(data["origin"] == origin)
            own = own[d.spread(len(own), MAX_DOTS)]
            x, y = data["mid_parent"][own], data["fitness"][own]
            traces.append(d.points(x, y, origin.capitalize(), colour, size=7, opacity=0.55))
        sampled = sum(len(trace["x"]) for trace in traces[1:]) < len(data["origin"])
        note = f"A sample of at most {MAX_DOTS} of each kind." * sampled
        return d.figure(traces, "Parents' mean fitness", "Child's fitness", note)


class Offspring(Chart):
    tab, title = "population", "Who had the children"
    reading = (
        "Each dot is a parent from the generation before, and a shared child counts half; a few "
        "dots far above the rest mean strong selection, and soon crowding."
    )
    formula = (r"k_i = \frac{1}{2} \, |\{ \text{parent slots that hold } i \}|",)
    needs, follows = ("price_selection",), ("step",)

    def data(self, scene: Scene) -> Data:
        view = scene.at
        slots = view.parents.ravel() if view.generation else np.empty(0, int)
        parents, first, counts = np.unique(slots, return_index=True, return_counts=True)
        fitness = view.parent_fitness.ravel()[first]
        return {"parent": parents, "fitness": fitness, "offspring": counts / 2}

    def draw(self, data: Data, scene: Scene) -> Figure:
        if scene.at.generation == 0:
            return d.nothing("Generation 0 was drawn at random, and has no parents.")
        if scene.delegates_note:
            return d.nothing("Children cannot be counted, because most of them were not kept.")
        shown = np.union1d(d.spread(len(data["parent"]), 2 * MAX_DOTS), data["offspring"].argmax())
        x, children = data["fitness"][shown], data["offspring"][shown]
        trace = d.points(x, children, "", d.BLUE, size=7, opacity=0.5)
        size = len(scene.at.fitness)
        note = f"{size - len(data['parent']):,} of {size:,} left no child."
        note += f" {len(shown)} of the others are drawn." * (len(shown) < len(data["parent"]))
        y = d.axis("Children", rangemode="tozero")
        return d.figure([trace], "Parent's fitness", y, note)
