"""One circuit as a list of parts, and as a SPICE netlist."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.circuits.goals import Filter
from engine.circuits.growth import NAMES
from engine.circuits.network import GROUND, INDUCTOR, INPUT, OUTPUT, TERMINALS
from engine.circuits.solver import grown
from engine.records import Record

GROUND_NAME, OUTPUT_NAME = "0", "out"
UNITS = {"L": "H", "C": "F"}
_PREFIXES = dict(zip(range(-6, 5), [*"afpnµm", "", *"kMGT"], strict=True))


class Part(NamedTuple):
    name: str  # L or C, and a number
    start: str
    end: str
    value: float  # henries or farads

    @property
    def quantity(self) -> str:
        return quantity(self.value, UNITS[self.name[0]])


@dataclass(frozen=True)
class Circuit:
    """What lies between the source's resistor, which ends at `input`, and the load at "out"."""

    parts: list[Part]
    input: str  # "in", or "out" where a plain wire joins the two

    @classmethod
    def grow(cls, genome: np.ndarray) -> Circuit:
        network, output = grown(genome)
        order = _from_input_to_output(network.sum(axis=0) > 0)
        inner = [node for node in order if node >= TERMINALS]
        names = {GROUND: GROUND_NAME, INPUT: "in", OUTPUT: OUTPUT_NAME, output: OUTPUT_NAME}
        names |= {node: f"n{number}" for number, node in enumerate(inner, 1)}
        network, counts, parts = network[:, order][:, :, order], Counter[str](), []
        for a, b, kind in np.argwhere(np.triu(network).transpose(1, 2, 0)).tolist():
            amount, letter = float(network[kind, a, b]), NAMES[kind]
            counts[letter] += 1
            value = 1 / amount if kind == INDUCTOR else amount
            parts.append(Part(f"{letter}{counts[letter]}", names[order[a]], names[order[b]], value))
        return cls(parts, names[INPUT])

    def record(self) -> Record:
        return {"parts": [list(part) for part in self.parts], "input": self.input}

    @classmethod
    def from_record(cls, record: Record) -> Circuit:
        return cls([Part(*part) for part in record["parts"]], record["input"])

    def spice(self, goal: Filter, points_a_decade: int = 20) -> str:
        """`ngspice -b FILE` prints the volts at the load over the goal's frequencies."""
        low, high = goal.samples().hertz[[0, -1]]
        points = points_a_decade * math.ceil(goal.sharpness)
        lines = [
            f"* {goal.title} of {len(self.parts)} parts, evolved by evoweb",
            "Vsource source 0 DC 0 AC 2",
            f"Rsource source {self.input} {goal.resistance:.12g}",
            *(f"{name} {start} {end} {value:.12g}" for name, start, end, value in self.parts),
            f"Rload {OUTPUT_NAME} 0 {goal.resistance:.12g}",
            "* Loops of inductors and nodes between capacitors have no operating point.",
            ".options noopac",
            f".ac dec {points} {low:.12g} {high:.12g}",
            f".print ac vm({OUTPUT_NAME})",
            ".end",
        ]
        return "\n".join(lines) + "\n"


def _from_input_to_output(links: np.ndarray) -> list[int]:
    """The nodes in use, by their distance from the input, so that names read along a schematic."""
    order = [INPUT]
    for node in order:
        order += [n for n in np.flatnonzero(links[node]).tolist() if n not in (*order, GROUND)]
    rest = [node for node in np.flatnonzero(links.any(axis=0)).tolist() if node not in order]
    return [node for node in order + rest if node not in (OUTPUT, GROUND)] + [OUTPUT, GROUND]


def quantity(value: float, unit: str) -> str:
    """Such as "47.12 nF"."""
    rounded = float(f"{value:.4g}")
    power = min(max(math.floor(math.log10(rounded) / 3), min(_PREFIXES)), max(_PREFIXES))
    return f"{rounded / 1000.0**power:.4g} {_PREFIXES[power]}{unit}"
