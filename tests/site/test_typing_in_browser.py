"""Nothing that is typed is lost, and no click acts twice or fails in silence."""

import pytest

ENDLESS = {"method": "ga", "generations": 10**5, "population": 2000, "target_fitness": None}
TINY = {"method": "ga", "generations": 3, "population": 10, "target_fitness": None}


@pytest.fixture
def tab(server, page):
    page.goto(server.link())
    return page


def opened(server, tab, spec):
    experiment = server.post("/api/experiments", {"spec": spec})
    tab.goto(experiment["url"])
    return f"/api/experiments/{experiment['id']}"


def test_notes_outlast_the_end_of_the_run_and_a_reload(server, tab):
    path = opened(server, tab, ENDLESS)
    tab.click("#notes-menu summary")
    tab.fill("#notes", "half a thought")
    tab.press("#notes", "Home")
    server.post(f"{path}/cancel")
    tab.wait_for_selector("button:text('Retry')")
    tab.keyboard.type("Only ")
    assert tab.input_value("#notes") == "Only half a thought"
    tab.reload()
    tab.click("text=Save notes and tags")
    tab.wait_for_selector(".notes:text('Only half a thought')")
    assert not tab.is_visible("#notes")


def test_the_new_page_keeps_what_was_typed_over_a_reload_and_back(server, tab):
    tab.goto(f"{server.url}/new")
    tab.check("#method-hill_climbing")
    typed = {"[name=tries]": "7", "#name": "Climb", "#replicates": "2"}
    for field, text in typed.items():
        tab.locator(field).evaluate("field => field.closest('details')?.setAttribute('open', '')")
        tab.fill(field, text)
    for leave in (
        tab.reload,
        lambda: (tab.click("#run"), tab.wait_for_url("**/experiments/*/"), tab.go_back()),
    ):
        leave()
        tab.wait_for_selector("form:not([inert]) [name=tries]", state="attached")
        assert {field: tab.input_value(field) for field in typed} == typed
    with tab.expect_navigation():
        tab.click("nav >> text=New")
    tab.wait_for_load_state("networkidle")
    assert tab.is_checked("#method-ga") and not tab.input_value("#name")


def test_a_double_click_acts_once_and_a_failed_request_says_so(server, tab):
    path = opened(server, tab, TINY)
    tab.wait_for_selector("#status.finished")
    tab.click("#extend-menu summary")
    tab.fill("#more", "2")
    with tab.expect_navigation():
        tab.dblclick("text=Extend the run")
    tab.wait_for_selector("#status.finished")
    assert server.get(path)["spec"]["generations"] == 5

    cut_off = tab.context.browser.new_page(storage_state=tab.context.storage_state())
    cut_off.goto(f"{tab.url.partition('?')[0]}?tab=schemas")
    cut_off.fill("#new-schema", "101 at 3")
    cut_off.context.set_offline(True)
    cut_off.click("text=Follow this schema")
    cut_off.wait_for_selector("#follow [role=alert]:text('does not answer')")
    cut_off.context.set_offline(False)
    cut_off.click("text=Follow this schema")
    cut_off.wait_for_selector("#schema-schemas :checked:text('101 at locus 3')", state="attached")
    cut_off.click("text=Stop following")
    cut_off.wait_for_selector("option:text('101 at locus 3')", state="detached")
    cut_off.close()
