"""The problems that only programs solve. Each has an `optimum` and a `preset`."""

from typing import Any

from engine.settings import Registry

PROGRAM_PROBLEMS = Registry(
    "program_problems",
    koza="engine.problems.classic_formulas:Koza",
    nguyen="engine.problems.classic_formulas:Nguyen",
    multiplexer="engine.problems.truth_tables:Multiplexer",
    parity="engine.problems.truth_tables:Parity",
    block_stacking="engine.problems.block_stacking:BlockStacking",
    lowpass_filter="engine.circuits.goals:LowPass",
    highpass_filter="engine.circuits.goals:HighPass",
    bandpass_filter="engine.circuits.goals:BandPass",
)

EXACT = 16.0  # the fitness of a formula whose misses are a hundred-millionth of the target's spread

CLASSIC: dict[str, Any] = {  # programs as Koza grew them: no numbers, and nothing fitted
    "constants": False,
    "scaling": "none",
    "parsimony": 0.0,
    "choice_fraction": 0.0,
    "min_initial_depth": 2,
    "max_initial_depth": 6,
    "generations": 300,
    "survival": {"name": "children"},
    "crossover": {"name": "subtree", "rate": 0.7},
}
