"""Experiments that start in one click. Each answers a question, on the tab that it opens."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Preset:
    family: str
    title: str
    question: str
    look_for: str
    spec: dict[str, Any]
    tab: str = "overview"
    baseline: bool = False  # also run hill climbing, to draw it against


TEXTBOOK = {
    "method": "ga",
    "selection": {"name": "proportionate"},
    "crossover": {"name": "single_point", "rate": 0.6},
    "mutation": {"name": "one_bit", "rate": 0.05},
    "elites": 0,
}

PRESETS = {
    "textbook": Preset(
        "Genetic algorithm",
        "The textbook algorithm",
        "Does the schema theorem hold?",
        "Proportionate selection, single-point crossover at 0.6, one-bit mutation, no elites. "
        "Compare each schema's count with its bound and its exact expectation.",
        TEXTBOOK | {"problem": {"name": "onemax", "length": 32}, "generations": 100},
        tab="schemas",
    ),
    "price": Preset(
        "Genetic algorithm",
        "Price's equation on a short string",
        "Which force raises fitness?",
        "Price's equation splits each step into selection, crossover and mutation. At 12 bits, the "
        "path of an infinite population can be drawn beside the run.",
        {
            "method": "ga",
            "problem": {"name": "trap", "blocks": 3},
            "population": 2000,
            "generations": 40,
            "target_fitness": None,
        },
        tab="price",
    ),
    "building_blocks": Preset(
        "Genetic algorithm",
        "Building blocks in deceptive traps",
        "Can building blocks be seen?",
        "Bits that only pay off together become linked. Press Play, and watch squares form along "
        "the diagonal of the matrix between loci.",
        {
            "method": "ga",
            "problem": {"name": "trap"},
            "population": 1000,
            "generations": 20,
            "target_fitness": None,
        },
        tab="information",
    ),
    "deception": Preset(
        "Genetic algorithm",
        "Deception under uniform crossover",
        "Can fitness mislead?",
        "In a trap, every hint points away from the optimum. Uniform crossover breaks the all-ones "
        "blocks faster than selection spreads them, and the zeros win.",
        {
            "method": "ga",
            "problem": {"name": "trap", "blocks": 6, "block_length": 5},
            "crossover": {"name": "uniform"},
            "generations": 60,
        },
        tab="schemas",
    ),
    "royal_road": Preset(
        "Genetic algorithm",
        "Royal Road against hill climbing",
        "Does crossover beat hill climbing?",
        "The Royal Road was designed for crossover. See which of the two needs fewer evaluations "
        "to reach the optimum.",
        {"method": "ga", "problem": {"name": "royal_road"}},
        baseline=True,
    ),
    "crowding": Preset(
        "Genetic algorithm",
        "Crowding",
        "How does one individual take over?",
        "A small population on a rugged landscape, with little mutation. Watch the largest clone "
        "grow, then press Clone and set a sharing radius to cure it.",
        TEXTBOOK | {"problem": {"name": "nk"}, "population": 50, "generations": 200},
    ),
    "islands": Preset(
        "Genetic algorithm",
        "Four islands in a ring",
        "What does migration add?",
        "Islands climb different peaks of a rugged landscape, and trade their best every ten "
        "generations. Migration is a term of its own on the Price tab.",
        {"method": "ga", "problem": {"name": "nk", "k": 5}, "population": 200, "islands": {}},
    ),
    "formula": Preset(
        "Genetic algorithm",
        "Minimising a formula",
        "Where is my formula lowest?",
        "Rastrigin's function has a local minimum near every pair of integers. Press Adjust to "
        "type a formula and ranges of your own.",
        {"method": "ga", "problem": {"name": "formula"}},
    ),
    "bagging": Preset(
        "Ensemble",
        "Bagging on waveform",
        "Do fifty trees beat one?",
        "Trees grown on resampled rows vote. Their test error is drawn beside one pruned tree's.",
        {"method": "bagging", "problem": {"name": "waveform"}, "members": 50},
    ),
    "redundancy": Preset(
        "Ensemble",
        "Pruning by information",
        "Which members only repeat each other?",
        "The matrices show redundant groups, and pruning keeps the few members that are jointly "
        "sufficient.",
        {"method": "bagging", "problem": {"name": "breast_cancer"}, "members": 40, "prune": True},
        tab="information",
    ),
    "boosting": Preset(
        "Ensemble",
        "Boosting stumps",
        "How do weak rules become strong?",
        "Each one-question tree meets the rows that the others got wrong. Press Play to see the "
        "margins move.",
        {
            "method": "adaboost",
            "problem": {"name": "breast_cancer"},
            "learner": {"name": "stump"},
            "members": 100,
        },
        tab="model",
    ),
    "ecoc": Preset(
        "Ensemble",
        "Error-correcting codes on digits",
        "Can a code correct a classifier?",
        "Ten digits get code words, and each tree learns one bit. The error falls as the words "
        "move apart.",
        {"method": "ecoc", "problem": {"name": "digits"}},
    ),
    "stacking": Preset(
        "Ensemble",
        "Stacking on waveform",
        "Which learner should be trusted?",
        "A combiner learns from out-of-fold predictions how much to rely on each kind of learner.",
        {"method": "stacking", "problem": {"name": "waveform"}},
        tab="model",
    ),
}
