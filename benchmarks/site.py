"""The site's own delays and overheads, through a real `evoweb up` with two workers.

    python -m benchmarks.site [click] [small] [second] [queue] [long]

It uses a new data folder. DATABASE_URL and REDIS_URL are honoured: point them at empty servers.
"""

import multiprocessing
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import engine
from tests.site.processes import QUIET_BROWSER, Server, wait_until

WORKERS = 2
SMALL = {"method": "ga", "population": 100, "generations": 50, "target_fitness": None}
ENDLESS = SMALL | {"generations": 1_000_000}


def click(site: Server) -> None:
    print(f"Click on Run to the first chart, in Chromium: {first_chart(site)}")


def small(site: Server) -> None:
    seconds = batch(site, SMALL, 1000)
    print(f"1,000 runs of 100 x 64 bits and 50 generations: {1000 / seconds:.1f} runs a second")


def second(site: Server) -> None:
    runs, trial = 30, SMALL | {"population": 1000, "generations": 500}
    engine.run(SMALL)
    spec = trial | {"generations": round(500 / timed(lambda: engine.run(trial))), "seed": 1}
    with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
        specs = [spec | {"seed": 1 + replicate} for replicate in range(runs)]
        bare = timed(lambda: pool.map(summary, specs, chunksize=1))
    queued = batch(site, spec, runs)
    print(
        f"{runs} one-second runs: {queued:.1f} s, {queued / bare:.2f}x a bare pool's {bare:.1f} s"
    )


def queue(site: Server) -> None:
    full = site.post("/api/experiments", {"spec": ENDLESS, "replicates": 10_000})
    print(f"The same click behind 10,000 long runs: {first_chart(site)}")
    site.post(f"/api/experiments/{full['id']}/cancel")


def long(site: Server) -> None:
    experiment = finished(site, SMALL | {"generations": 200_000}, 1)
    run = experiment["runs"][0]["id"]
    page = f"/api/experiments/{experiment['id']}"
    print(f"200,000 generations: status in {1000 * timed(lambda: site.get(page)):.0f} ms", end=", ")
    print(
        f"the whole history as JSON in {timed(lambda: site.get(f'/api/runs/{run}/history')):.1f} s"
    )


def first_chart(site: Server) -> str:
    from playwright.sync_api import sync_playwright

    link, times = site.link(), []
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER).new_page()
        page.goto(link)
        for _ in range(6):
            page.goto(f"{site.url}/new")
            began = time.perf_counter()
            page.get_by_role("button", name="Run", exact=True).click()
            page.wait_for_selector("[data-chart] .scatterlayer .trace", state="attached")
            times.append(time.perf_counter() - began)
    first, *later = times
    return f"median {statistics.median(later):.2f} s, worst {max(later):.2f}, first {first:.2f}"


def batch(site: Server, spec: dict[str, Any], replicates: int) -> float:
    return timed(lambda: finished(site, spec, replicates))


def finished(site: Server, spec: dict[str, Any], replicates: int) -> dict[str, Any]:
    experiment = site.post("/api/experiments", {"spec": spec, "replicates": replicates})
    path = f"/api/experiments/{experiment['id']}?limit=0"
    while (now := site.get(path))["status"] in ("queued", "running"):
        time.sleep(0.2)
    assert now["counts"] == {"finished": replicates}, now["counts"]
    return experiment


def summary(spec: dict[str, Any]) -> dict[str, Any]:
    return engine.run(spec).summary


def timed(function: Callable[[], object]) -> float:
    began = time.perf_counter()
    function()
    return time.perf_counter() - began


def main() -> None:
    every = {measure.__name__: measure for measure in [click, small, second, queue, long]}
    chosen = [every[name] for name in sys.argv[1:] or every]
    with tempfile.TemporaryDirectory() as folder:
        site = Server(Path(folder), WORKERS)
        try:
            site.start()
            wait_until(lambda: not site.pids("warmup"), "the warm-up")
            finished(site, SMALL, 20)
            print(f"{WORKERS} workers on {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
            for measure in chosen:
                measure(site)
        except Exception:
            print(site.log.read_text(), file=sys.stderr)
            raise
        finally:
            site.kill()


if __name__ == "__main__":
    main()
