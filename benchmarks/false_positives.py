"""How often two arms from one distribution with many ties are called different."""

import argparse
from collections.abc import Callable

import numpy as np

from engine.analysis.significance import ALPHA, rank_sum, signed_rank

Draw = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]

DRAWS: dict[str, Draw] = {
    "Solved or not, evenly": lambda random, shape: random.random(shape) < 0.5,
    "Solved 9 times in 10": lambda random, shape: random.random(shape) < 0.9,
    "Five values": lambda random, shape: random.integers(5, size=shape),
    "Half at a ceiling": lambda random, shape: np.minimum(random.normal(size=shape), 0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000, help="for each size from 5 to 30")
    trials, random = parser.parse_args().trials, np.random.default_rng(0)
    print("| Results | Paired | At its worst size | Unpaired | At its worst size |")
    print("|---|---|---|---|---|")
    for name, draw in DRAWS.items():
        cells = []
        for test in signed_rank, rank_sum:
            rates = [
                np.mean([test(*1.0 * draw(random, (2, runs))).p < ALPHA for _ in range(trials)])
                for runs in range(5, 31)
            ]
            cells += [f"{np.mean(rates):.1%}", f"{max(rates):.1%}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
