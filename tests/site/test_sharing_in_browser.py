from playwright.sync_api import expect

from tests.site.processes import wait_until

SPEC = {"method": "ga", "population": 30, "generations": 20, "target_fitness": None}
PATIENT = {"timeout": 120_000}


def finished(server, body):
    made = server.post("/api/experiments", body)
    path = f"/api/experiments/{made['id']}"
    wait_until(lambda: server.get(path)["status"] == "finished", "the runs")
    return made


def downloaded(page, button, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path)
    return path


def test_a_visitor_opens_a_link_where_the_owner_was_and_takes_a_report(server, page, tmp_path):
    made = finished(server, {"spec": SPEC})
    page.goto(server.link())
    page.goto(f"{made['url']}?tab=population&generation=7")
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Make a link").click()
    address = page.get_by_label("Address of the link").input_value()
    page.context.clear_cookies()
    page.goto(address)
    expect(page.locator('[data-chart="gene_pool"] h2')).to_contain_text("generation 7", **PATIENT)
    expect(page.get_by_role("link", name="Sign in to clone")).to_be_visible()
    report = downloaded(page, "Report", tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.locator('[data-chart="fitness"] .scatterlayer')).to_be_attached(**PATIENT)


def test_every_frame_of_a_report_is_drawn_without_scrolling(server, page, tmp_path):
    made, report = finished(server, {"spec": SPEC}), tmp_path / "report.html"
    report.write_bytes(server.read(f"/api/experiments/{made['id']}/report?step=0"))
    page.goto(report.as_uri())
    assert page.locator(".plot").count() > 10
    expect(page.locator(".plot:empty")).to_have_count(0, **PATIENT)
    expect(page.get_by_text("Not drawn: “Children against their parents”")).to_be_visible()


def test_a_visitor_reads_a_batch_and_its_bundle_is_reproduced(server, page, tmp_path):
    made = finished(server, {"spec": SPEC, "sweep": {"elites": [0, 1]}, "replicates": 2})
    page.goto(server.post(f"/api/experiments/{made['id']}/links")["url"])
    expect(page.locator('[data-chart="curves"] .scatterlayer')).to_be_attached(**PATIENT)
    bundle = downloaded(page, "Bundle", tmp_path / "bundle.zip")
    page.goto(server.link())
    page.get_by_role("link", name="Import").click()
    page.get_by_label("Bundle").set_input_files(bundle)
    page.get_by_role("button", name="Import and reproduce").click()
    expect(page.get_by_text("4 of 4 runs gave the bundle's results")).to_be_visible(**PATIENT)


def test_the_admin_and_api_pages_work_under_the_content_security_policy(server, page):
    page.goto(server.link())
    page.goto(f"{server.url}/admin/auth/user/")
    page.locator("#action-toggle").check()
    expect(page.locator(".action-counter")).to_contain_text("1 of 1")
    page.locator("#result_list tbody a").first.click()
    expect(page.get_by_role("spinbutton", name="Max runs")).to_be_attached()
    page.goto(f"{server.url}/api/docs")
    page.locator('.opblock-post [data-path="/api/account/tokens"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("evoweb_", **PATIENT)
