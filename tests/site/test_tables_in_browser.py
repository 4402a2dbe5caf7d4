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

    page.get_by_role("link", name="New experiment").click()
    page.get_by_role("button", name="Run").first.click()
    page.locator(".badge.finished").first.wait_for()
    page.get_by_role("link", name="Model", exact=True).click()
    page.locator("#model-panel").scroll_into_view_if_needed()
    page.get_by_label("height", exact=True).fill("55.5")
    press(page, "Predict")
    assert page.locator("#row-prediction dd").inner_text() == "dry"

    plots.write_text("height\n2.5\n58\n")
    page.locator("#rows-file").set_input_files(plots)
    press(page, "Predict for the file")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 2 predictions").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()
    assert [line.split(",")[0] for line in lines] == ["prediction", "wet", "dry"]
