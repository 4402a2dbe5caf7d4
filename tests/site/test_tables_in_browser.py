"""From a messy file to downloaded predictions, in a real browser and through a real worker."""

from playwright.sync_api import expect

ROWS = [f"{n},125;{['clay', 'sand'][n % 2]};{'wet' if n < 30 else 'dry'}" for n in range(1, 61)]
PLOTS = "Spring survey\r\n\r\nheight;soil;state\r\n" + "\r\n".join(ROWS)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_analyst_uploads_a_file_and_leaves_with_predictions(page, server, tmp_path):
    plots = tmp_path / "plots.csv"
    plots.write_bytes(PLOTS.encode("utf-16"))
    page.goto(server.link())
    if page.url != f"{server.url}/":
        press(page, "Sign in")
    page.get_by_role("link", name="Tables", exact=True).click()
    page.get_by_label("File", exact=True).set_input_files(plots)
    press(page, "Upload")

    page.get_by_role("radio", name="comma").check()
    press(page, "Read it this way")
    page.get_by_label("Type of soil").select_option("ignore")
    expect(page.get_by_text("not applied yet")).to_be_visible()
    press(page, "Apply changes")
    page.get_by_text("set aside by choice").first.wait_for()
    page.go_back()
    expect(page.get_by_label("Type of soil")).to_have_value("category")
    page.go_forward()

    page.get_by_role("link", name="New experiment").click()
    page.get_by_role("button", name="Run").first.click()
    page.locator(".badge.finished").first.wait_for()
    page.get_by_role("link", name="Model", exact=True).click()
    page.locator("#model-panel").scroll_into_view_if_needed()
    for typed, state in ("55.5", "dry"), ("5,5", "wet"):
        page.get_by_label("height", exact=True).fill(typed)
        press(page, "Predict")
        expect(page.locator("#row-prediction dd")).to_have_text(state)

    plots.write_text("height\n2.5\n58\n")
    page.locator("#rows-file").set_input_files(plots)
    press(page, "Predict for the file")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 2 rows").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [["2.5", "wet"], ["58", "dry"]]


def test_a_formula_chosen_on_the_front_is_the_one_that_predicts(page, server):
    rows = [(1 + n % 7, 1 + n % 11 / 4) for n in range(77)]
    prices = "".join(f"{a},{b},{round(1e5 * (a * b + a**2))}\n" for a, b in rows)
    table = server.upload("/api/datasets", f"a,b,price\n{prices}".encode())
    spec = {"method": "gp", "seed": 1, "population": 60, "generations": 5}
    experiment = server.post("/api/experiments", {"spec": spec, "dataset": table["id"]})
    page.goto(server.link())
    if page.url != f"{server.url}/":
        press(page, "Sign in")
    page.goto(experiment["url"])
    page.locator(".badge.finished").first.wait_for()
    page.get_by_role("link", name="Model", exact=True).click()
    page.locator("#model-panel").scroll_into_view_if_needed()
    page.get_by_label("a", exact=True).fill("4")
    page.get_by_label("b", exact=True).fill("2,5")

    page.get_by_label("Number on the front").fill("1")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Use the model: formula 1 on").wait_for()
    press(page, "Predict")
    run = server.get(f"/api/experiments/{experiment['id']}")["runs"][0]["id"]
    reply = server.post(f"/api/runs/{run}/predict", {"rows": [{"a": 4, "b": 2.5}]})
    assert reply["formula"] == 1
    expect(page.locator("#row-prediction dd")).to_have_text(f"{reply['predictions'][0]:,.0f}")
    expect(page.locator("#progress")).to_contain_text("Formula 1")

    press(page, "Back to the default")
    expect(page.locator("#progress")).not_to_contain_text("Formula 1", timeout=60_000)
