"""Circuits solved a second, beside numpy and ngspice; and how soon the presets meet their goals.

    python -m benchmarks.circuits [speed | design [lowpass_filter | highpass_filter | ...]]

speed: random programs whose circuits have 18 to 22 parts, at the low-pass goal's 101 frequencies.
evoweb's time includes growing and tidying each circuit. numpy's is `linalg.solve` alone, on nodal
matrices built beforehand and batched by size. ngspice reads and solves all the netlists in one
process. Times are CPU times, the best of five.

design: the preset on seeds 1 to 10, with its instruments on. Times are the run's computing time.
ngspice then sweeps each exported netlist at 2,000 points a decade.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

import engine
from engine.circuits.circuit import Circuit
from engine.circuits.goals import MEETS_THE_GOAL, LowPass
from engine.circuits.solver import simulate
from engine.randomness import INITIALISATION, stream
from engine.spec import parse_spec
from tests.engine.circuit_references import ngspice_response, nodal_system, worst_share

CIRCUITS, FOR_NGSPICE, REPEATS, SEEDS = 1000, 200, 5, range(1, 11)
GOAL = LowPass()


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        began = cpu_time()
        work()
        times.append(cpu_time() - began)
    return min(times)


def random_programs() -> np.ndarray:
    spec = parse_spec({"method": "gp", "problem": GOAL.name, "max_size": 47})
    genomes = spec.process(None).species.create(60_000, stream(1, INITIALISATION, 0))
    parts = simulate(genomes, np.ones(1), GOAL.resistance)[1]
    return genomes[abs(parts - 20) <= 2][:CIRCUITS]


def numpy_solver(circuits: list[Circuit], hertz: np.ndarray) -> Callable[[], object]:
    by_size = defaultdict(list)
    for circuit in circuits:
        matrices, current, _ = nodal_system(circuit, hertz, GOAL.resistance)
        by_size[len(current)].append((matrices, current[None, :, None]))
    batches = [[np.array(side) for side in zip(*each, strict=True)] for each in by_size.values()]
    return lambda: [np.linalg.solve(*batch) for batch in batches]


def ngspice_seconds(circuits: list[Circuit]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        script = ["* many circuits", ".control"]
        for i, circuit in enumerate(circuits):
            Path(folder, f"{i}.cir").write_text(circuit.spice(GOAL))
            script += [f"source {i}.cir", "run", "destroy all", "remcirc"]
        Path(folder, "all.cir").write_text("\n".join([*script, "quit", ".endc", ".end\n"]))

        def run() -> None:
            command = ["ngspice", "-b", "all.cir"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
            assert done.stdout.count("No. of Data Rows : 101") == len(circuits)

        return best_time(run)


def speed() -> None:
    genomes, hertz = random_programs(), GOAL.samples().hertz
    circuits = [Circuit.grow(genome) for genome in genomes]
    parts = np.mean([len(circuit.parts) for circuit in circuits])
    print(f"{len(circuits):,} circuits, of {parts:.1f} parts on average")
    ours = best_time(lambda: simulate(genomes, hertz, GOAL.resistance)) / len(genomes)
    seconds = {"evoweb": ours, "numpy": best_time(numpy_solver(circuits, hertz)) / len(circuits)}
    if shutil.which("ngspice"):
        seconds["ngspice"] = ngspice_seconds(circuits[:FOR_NGSPICE]) / FOR_NGSPICE
    for name, each in seconds.items():
        print(f"{name:8} {1 / each:10,.0f} a second  {each / ours:6.0f} x evoweb's time")


def design(problem: str = GOAL.name) -> None:
    print(f"{problem}\nseed  goal met  10 parts  whole run  parts  worst share by ngspice")
    for seed in SEEDS:
        result = engine.run({"method": "gp", "problem": problem, "seed": seed})
        met = result.history["best_fitness"] >= MEETS_THE_GOAL
        moments = [met, met & (result.history["best_parts"] <= 10)]
        times = [f"{result.seconds[m.argmax()]:.2f} s" if m.any() else "never" for m in moments]
        confirmed = "not installed"
        if shutil.which("ngspice"):
            response = ngspice_response(result.export("spice"), points_a_decade=2000)
            confirmed = f"{worst_share(result.settings.problem, *response):.3f}"
        whole, parts = result.seconds[-1], result.summary["parts"]
        print(f"{seed:4} {times[0]:>9} {times[1]:>9} {whole:8.1f} s {parts:6}  {confirmed}")


if __name__ == "__main__":
    if sys.argv[1:2] != ["design"]:
        speed()
    if sys.argv[1:2] != ["speed"]:
        design(*sys.argv[2:3])
