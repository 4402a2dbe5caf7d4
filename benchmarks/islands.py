"""Island runs through a real site on PostgreSQL and Redis, on Linux.

python -m benchmarks.islands [speedup] [koza]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from tests.site.processes import Postgres, Redis, Server, wait_until

FILTER = {"method": "gp", "problem": "lowpass_filter", "seed": 1, "target_fitness": None}
LARGE = FILTER | {"population": 80_000, "generations": 40, "islands": {"count": 8, "interval": 10}}
KOZA = FILTER | {
    "population": 640_000,
    "generations": 10,
    "islands": {"count": 64, "interval": 5, "topology": "grid"},
}
WARMING = LARGE | {"population": 52_000, "generations": 1}


@contextmanager
def lab(workers: int) -> Iterator[tuple[Server, Postgres, Redis]]:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as database:
        postgres, redis = Postgres(Path(database)), Redis(home)
        urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        with psycopg.connect(urls["DATABASE_URL"]) as connection:  # as in compose.yaml
            connection.execute("ALTER ROLE evoweb SET default_toast_compression = lz4")
        site = Server(Path(home), workers, EVOWEB_WARM_UP="false", **urls)
        try:
            timed_run(site.start(), WARMING)
            yield site, postgres, redis
        finally:
            site.kill()
            redis.stop()
            postgres.stop()


def timed_run(site: Server, spec: dict[str, Any]) -> tuple[float, dict[str, Any]]:
    began = time.monotonic()
    path = f"/api/runs/{site.post('/api/experiments', {'spec': spec})['runs'][0]['id']}"

    def has_ended() -> bool:
        time.sleep(0.1)  # asking often would take a share of the workers' cores
        return site.get(path)["status"] not in ("queued", "running")

    wait_until(has_ended, "the run")
    seconds, run = time.monotonic() - began, site.get(path)
    assert run["status"] == "finished", run["error"]
    return seconds, run | {"history": site.get(f"{path}/history")}


def speedup() -> None:
    runs = []
    for workers in (1, 2):
        with lab(workers) as (site, _, _):
            runs.append(timed_run(site, LARGE))
    (alone, first), (shared, second) = runs
    same = "identical" if first["history"] == second["history"] else "DIFFERENT"
    print(f"80,000 circuits on 8 islands, 40 generations: {alone:.1f} s on one worker, ", end="")
    print(f"{shared:.1f} s on two ({alone / shared:.2f}x); {same} histories")


def koza() -> None:
    with lab(workers=2) as (site, postgres, redis):

        def load() -> list[float]:
            with psycopg.connect(site.environment["DATABASE_URL"]) as database:
                query = "SELECT pg_current_wal_lsn() - '0/0'"
                written = float(database.execute(query).fetchall()[0][0])
            server = int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
            backends = map(int, subprocess.check_output(["pgrep", "-P", str(server)]).split())
            wake_ups = redis.client.info("commandstats").get("cmdstat_lpush", {"calls": 0})["calls"]
            return [written, cpu(server, *backends), cpu(*site.worker_pids()), wake_ups]

        before = load()
        seconds, run = timed_run(site, KOZA)
        written, database, workers, wake_ups = (b - a for a, b in zip(before, load(), strict=True))
        peaks = ", ".join(f"{peak_megabytes(pid):.0f}" for pid in site.worker_pids())
    stretches = 64 * 3  # generation 0, then two of five generations
    print(f"640,000 circuits on 64 islands, 10 generations: {seconds:.0f} s; peaks {peaks} MB")
    print(
        f"For each stretch: {run['seconds'] / stretches:.3f} s of evolution in "
        f"{workers / stretches:.3f} s of a worker; {database / stretches:.3f} s of PostgreSQL, "
        f"{written / stretches / 1e6:.1f} MB of its log; {wake_ups / stretches:.2f} wake-ups"
    )


def cpu(*pids: int) -> float:
    """Processor seconds, with those of children that have ended."""
    stats = [Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split() for pid in pids]
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speedup", "koza"]:
        {"speedup": speedup, "koza": koza}[part]()
