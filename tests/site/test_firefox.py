"""The main job again, in a Firefox whose user writes numbers the German way."""

import pytest

from tests.site.conftest import require
from tests.site.firefox import ENTER, LEFT, PROGRAM, firefox


@pytest.fixture
def tab(server, tmp_path):
    require(PROGRAM, "firefox-esr")
    with firefox(tmp_path / "profile", "de-DE") as tab:
        tab.open(server.link())
        assert tab.read("(1234.5).toLocaleString()") == "1.234,5"
        yield tab
        assert tab.errors == []


def chart(tab, name, text=""):
    """Waits until it is drawn, and gives the script for its plot."""
    tab.find(f"[data-chart={name}][data-drawn]", text)
    return f"document.querySelector('[data-chart={name}] .plot')"


def test_a_newcomer_sets_up_a_run_and_sees_why_it_works(tab, server):
    tab.open(f"{server.url}/new?seed=1&problem.name=trap")
    tab.fill("[name='problem.blocks']", "3")
    tab.fill("[name=population]", "1.000")
    tab.click("[id='more:'] > summary")
    tab.find("[name=target_fitness][placeholder='12']")
    tab.click("[name='target_fitness:none']")
    tab.find("[name=target_fitness]:disabled")
    tab.fill("[name='mutation.rate']", "0,005")
    tab.fill("[name=generations]", "-1")
    tab.click("button.primary", "Run")
    tab.find("[id='error:generations']", "greater than or equal to 0")
    tab.fill("[name=generations]", "20")
    tab.click("button.primary", "Run", times=2)
    tab.find("#status", "finished")
    [run] = server.get(f"/api{tab.read('location.pathname')}".rstrip("/"))["runs"]
    assert (run["spec"]["population"], run["spec"]["mutation"]["rate"]) == (1000, 0.005)

    tab.click("[data-tab=schemas]")
    assert tab.read(f"{chart(tab, 'schema_theorem')}.data.map(t => t.y.length)") == [21] * 3
    tab.click("[data-tab=price]")
    names = tab.read(f"{chart(tab, 'price_terms')}.data.map(trace => trace.name)")
    assert names[:4] == ["Selection", "Crossover", "Mutation", "Survival"]
    tab.click("[data-tab=information]")
    matrix = f"{chart(tab, 'locus_information')}.data[0].z.bdata"
    last = tab.read(matrix)

    tab.click("#slider")
    tab.type(LEFT)
    chart(tab, "locus_information", "generation 9")
    assert tab.read(matrix) != last
    tab.fill("#step", "1.000")
    assert tab.read("step.valueAsNumber") == 1000
    tab.fill("#step", f"4{ENTER}")
    chart(tab, "locus_information", "generation 4")
    tab.reload()
    chart(tab, "locus_information", "generation 4")
    assert tab.read("[slider.value, step.value]") == ["4", "4"]

    tab.click("[data-tab=schemas]")
    tab.fill("input[name=schema]", f"1*1 at 20{ENTER}")
    tab.find("#schema-error", "1 to 12")
    tab.fill("input[name=schema]", f"1*1 at 2{ENTER}")
    chart(tab, "schema_theorem", "Schema: *1*1********")
