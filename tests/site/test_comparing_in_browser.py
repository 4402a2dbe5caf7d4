import re

from playwright.sync_api import expect


def test_a_researcher_sweeps_a_key_and_leaves_with_a_conclusion_and_its_figures(page, server):
    page.goto(server.link())
    page.goto(f"{server.url}/new?population=12&generations=30&seed=1")
    page.get_by_label("Replicates").fill("8")
    page.get_by_label("Sweep the key").fill("mutation.rate")
    page.get_by_label("over the values").fill("0.01, 0.5")
    page.get_by_text("16 runs").wait_for()
    page.click("#run")
    page.wait_for_selector("#status.finished")
    expect(page.locator(".verdict")).to_contain_text("“mutation.rate = 0.01” beats")

    page.select_option("#curves-against", "evaluations")
    page.wait_for_selector("[data-chart=curves][data-drawn*='against=evaluations']")
    files = {}
    for label in [*(f"Median over replicates as {f}" for f in ("SVG", "PNG")), "Tests as LaTeX"]:
        with page.expect_download() as download:
            page.get_by_label(label).click()
        files[label.split()[-1]] = download.value.path().read_bytes()
    assert b"Evaluations" in files["SVG"] and b"(n = 8)" in files["SVG"]
    assert files["PNG"].startswith(b"\x89PNG")
    assert b"Wilcoxon signed-rank & 8 pairs" in files["LaTeX"]

    page.get_by_role("link", name="Seed 3").first.click()
    with page.expect_download() as download:
        page.wait_for_selector("[data-chart=fitness][data-drawn]")
        page.get_by_label("Fitness as SVG", exact=True).click()
    assert re.search(rb">Generation<", download.value.path().read_bytes())


def test_ticks_outlast_next_and_the_comparison_of_them_can_be_shared(page, server):
    spec = {"method": "ga", "population": 6, "generations": 1}
    made = server.post("/api/experiments", {"spec": spec, "replicates": 22})
    page.goto(server.link())
    page.goto(f"{server.url}/experiments/{made['id']}/")
    page.wait_for_selector("#status.finished")
    page.wait_for_selector("[data-chart][data-drawn]")
    page.locator("#runs [type=checkbox]").first.check()
    page.select_option("#all-measure", "evaluations")
    page.wait_for_selector("#runs th:text-is('Evaluations')")
    page.locator("#runs").get_by_role("link", name="Next").click()
    expect(page.locator("#runs [type=checkbox]")).to_have_count(2)
    page.locator("#runs [type=checkbox]").last.check()
    page.get_by_role("button", name="Compare the ticked runs (2)").click()
    expect(page.locator("#arms tbody tr")).to_have_count(2)

    page.get_by_role("link", name="Share", exact=True).click()
    page.get_by_role("button", name="Make a link").click()
    address = page.get_by_role("link", name="See what they see").get_attribute("href")
    page.context.clear_cookies()
    page.goto(address)
    page.wait_for_selector("[data-chart=distributions][data-drawn*='measure=evaluations']")
    expect(page.locator("#arms tbody tr")).to_have_count(2)
