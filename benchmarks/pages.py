"""Times the pages in a real browser, through a real worker: `python -m benchmarks.pages`."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.site.processes import Server

ENDLESS = {"method": "ga", "target_fitness": None, "generations": 100}
RUNS = {
    "GA, 100 x 64 bits": ENDLESS,
    "GA, 10,000 x 1,024 bits": ENDLESS
    | {"population": 10_000, "problem": {"length": 1024}, "generations": 20},
    "Bagging, 50 trees": {"method": "bagging", "members": 50},
    "AdaBoost, 500 stumps": {"method": "adaboost", "members": 500, "learner": "stump"},
}
ALL_DRAWN = """() => [...document.querySelectorAll("[data-panel]:not([hidden]) [data-chart]")]
    .every((card) => card.dataset.drawn)"""
ONE_STEP_BACK = """async () => {
    const slider = document.getElementById("slider");
    const cards = [...document.querySelectorAll("[data-panel]:not([hidden]) [data-follows~=step]")];
    const before = cards.map((card) => card.dataset.drawn);
    const began = performance.now();
    slider.value--;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    do await new Promise(requestAnimationFrame);
    while (cards.some((card, index) => card.dataset.drawn === before[index]));
    return performance.now() - began;
}"""


def run_to_first_chart(page: Page, url: str, method: str) -> float:
    page.goto(f"{url}/new?method={method}")
    began = time.perf_counter()
    page.click("#run")
    page.wait_for_function("() => document.querySelector('[data-drawn]')")
    return time.perf_counter() - began


def slider_steps(page: Page) -> dict[str, float]:
    medians = {}
    for tab in page.locator("[data-tab]").all():
        tab.click()
        page.wait_for_function(ALL_DRAWN)
        page.get_by_role("slider").press("End")
        page.wait_for_timeout(500)
        medians[tab.inner_text()] = statistics.median(
            page.evaluate(ONE_STEP_BACK) for _ in range(7)
        )
    return medians


def measure(page: Page, server: Server) -> None:
    page.set_default_timeout(300_000)
    page.goto(server.first_link)
    for method in ["ga", "bagging"]:
        _, *warm = (run_to_first_chart(page, server.url, method) for _ in range(6))
        print(f"Run to first chart, {method}: median {statistics.median(warm):.2f} s")
    for name, spec in RUNS.items():
        page.goto(
            f"{server.url}/experiments/{server.post('/api/experiments', {'spec': spec})['id']}/"
        )
        page.wait_for_selector("#status.finished")
        steps = ", ".join(f"{tab} {ms:.0f}" for tab, ms in slider_steps(page).items())
        print(f"Slider step in ms, {name}: {steps}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        server = Server(Path(home), EVOWEB_WARM_UP="0")
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            measure(browser.new_page(viewport={"width": 1360, "height": 900}), server.start())
        finally:
            server.kill()
