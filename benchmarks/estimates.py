"""Each method's estimate of its time against the processor time that it takes.

python -m benchmarks.estimates [SEED]
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

import engine
from benchmarks.cases import all_cases
from engine.kernels import computing_time

SHORTEST = 0.05  # seconds; nobody waits for a shorter run


def main(seed: int) -> None:
    ratios = []
    for case in all_cases(seed):
        frame = case.frame()
        table = None if frame is None else engine.read_table(frame, "y")
        engine.run(case.spec | {"max_seconds": 1e-3}, table)  # for the imports
        began = computing_time()
        result = engine.run(case.spec, table)
        seconds, settings = computing_time() - began, result.settings
        if settings.length_key:  # it may have ended early
            settings = settings.model_copy(update={settings.length_key: result.steps[-1]})
        estimate = settings.estimate_seconds(table and table.outline)
        if max(seconds, estimate) >= SHORTEST:
            ratios.append(seconds / estimate)
            print(f"{case.name:45} {seconds:7.2f} s, {ratios[-1]:5.2f} of the estimate", flush=True)
    least, median, most = np.quantile(ratios, [0, 0.5, 1])
    print(f"{len(ratios)} cases: {least:.2f} to {most:.2f}, median {median:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 1)
