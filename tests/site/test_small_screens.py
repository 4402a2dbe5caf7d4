"""On a phone, nothing is covered or cut off without a word."""

import pytest
from playwright.sync_api import expect

from tests.site.test_browser import ALL_DRAWN, chart, start

CLEAR_OF_THE_BUTTONS = """plot =>
    plot.querySelector(".modebar-btn:last-child").getBoundingClientRect().bottom
    <= plot.querySelector(".main-svg").getBoundingClientRect().top + 1"""
CUT_TEXTS = """plot => {
    const edge = plot.querySelector(".main-svg").getBoundingClientRect();
    const isCut = (box) => box.width && (box.left < edge.left - 1 || box.right > edge.right + 1);
    return [...plot.querySelectorAll("text")]
        .filter((text) => isCut(text.getBoundingClientRect())).map((text) => text.textContent);
}"""


@pytest.fixture
def phone(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.link())
    return page


def show(page, tab):
    expect(page.locator("#status")).to_have_text("finished")
    page.locator(f"[data-tab={tab}]").click()
    page.wait_for_function(ALL_DRAWN)


def test_rules_wrap_within_their_box(phone, server):
    start(phone, server, method="gabil", problem="iris", population=20, generations=2, seed=1)
    show(phone, "model")
    box = chart(phone, "best_rules").locator(".plot .scroll")
    expect(box).to_contain_text("THEN")
    assert box.evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_charts_keep_their_labels_and_a_wide_one_says_that_it_scrolls(phone, server):
    start(phone, server, method="baldwin", problem="network", generations=20, change_at=1, seed=1)
    show(phone, "overview")
    learning = chart(phone, "innate_and_learned")
    expect(learning.locator(".legend")).to_contain_text("The task changes")
    assert learning.locator(".plot").evaluate(CLEAR_OF_THE_BUTTONS)
    assert learning.locator(".plot").evaluate(CUT_TEXTS) == []
    show(phone, "model")
    network = chart(phone, "network")
    assert network.locator(".plot").evaluate(CUT_TEXTS) == []
    expect(network.locator(".is-cut")).to_be_visible()
    phone.set_viewport_size({"width": 1280, "height": 800})
    expect(network.locator(".is-cut")).to_have_count(0)


def test_a_chart_grows_to_hold_a_long_legend(phone, server):
    sweep = {"elites": list(range(12))}
    spec = {"method": "ga", "population": 20, "generations": 2}
    made = server.post("/api/experiments", {"spec": spec, "sweep": sweep})
    phone.goto(made["url"])
    expect(phone.locator("#status")).to_have_text("finished")
    plot = chart(phone, "curves").locator(".plot")
    expect(plot.locator(".legend .traces")).to_have_count(12)
    phone.wait_for_function(
        "plot => plot._fullLayout.yaxis._length > 180", arg=plot.element_handle(), timeout=20_000
    )
    assert plot.locator(".legend .scrollbar").get_attribute("height") == "0"
