"""Programs in a real browser, through a real worker."""

import runpy

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=240_000)  # a first run compiles its kernels


def test_a_reader_picks_a_formula_from_the_front_takes_it_away_and_follows_a_subtree(
    page, server, tmp_path
):
    problem = {"name": "friedman1", "rows": 200}
    spec = {"method": "gp", "problem": problem, "seed": 1, "population": 100, "generations": 8}
    started = server.post("/api/experiments", {"name": "Formula", "spec": spec})
    page.goto(server.link())
    page.goto(f"{server.url}/experiments/{started['id']}/?tab=model")
    typeset = page.locator("[data-chart=typeset_formula][data-drawn]")
    expect(typeset.locator(".note")).to_contain_text("the default choice")
    expect(typeset.locator(".equation mn").first).to_be_visible()

    smallest = page.locator("[data-chart=front][data-drawn] .point").first
    smallest.scroll_into_view_if_needed()
    smallest.hover(force=True)
    smallest.click(force=True)
    expect(typeset.locator(".note")).to_contain_text("Number 1 of")
    expect(typeset.locator(".equation .column")).to_have_text("x4")
    slope, intercept = map(float, typeset.locator(".equation mn").all_text_contents())
    with page.expect_download() as download:
        typeset.get_by_role("link", name="Download as Python").click()
    download.value.save_as(tmp_path / "formula.py")
    row = {f"x{i}": 0.5 for i in range(1, 11)}
    predicted = runpy.run_path(tmp_path / "formula.py")["predict"](row)
    assert predicted == pytest.approx(slope * 0.5 + intercept, rel=1e-3)

    page.get_by_role("link", name="Schemas", exact=True).click()
    first = page.locator("[data-chart=common_subtrees][data-drawn] tbody tr").first
    subtree = first.locator("td").nth(1).text_content()
    first.get_by_role("button", name="Follow").click()
    expect(page.locator("[data-chart=schema_fitness] .note")).to_contain_text(subtree[:30])
