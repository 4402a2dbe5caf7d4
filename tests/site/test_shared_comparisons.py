"""A link to a comparison opens that comparison, and less than links to its experiments would."""

from urllib.parse import urlencode

import pytest

from evoweb.experiments import actions
from evoweb.sharing import routes
from tests.site.markers import body_of, marked_table, markers_in
from tests.site.test_comparing import TINY


@pytest.fixture
def shared(owner, api, work):
    table = marked_table(owner)
    both = [
        actions.create(owner, {"method": method}, name=f"By {method}", dataset=table, replicates=2)
        for method in ("tree", "stacking")
    ]
    work()
    query = urlencode({"experiment": [each.pk for each in both], "measure": "train_error"}, True)
    link = api.post(f"/api/comparison-links?{query}", {}, content_type="application/json").json()
    return both, f"/shared/{link['secret']}", query, link


def test_a_reader_gets_the_comparison_as_it_was_shared_and_no_cell_of_the_table(
    shared, client, api
):
    _, prefix, query, link = shared
    page = client.get(link["url"], follow=True)
    found = client.get(f"{prefix}/api/comparison?{query}").json()
    assert found == api.get(f"/api/comparison?{query}").json()
    assert "Median training error" in page.text and "/experiments/" not in page.text
    bodies = [body_of(page)] + [
        body_of(client.get(f"{prefix}/api/comparison/{name}?{query}&format={form}"))
        for name in found["charts"]
        for form in ("figure", "csv", "tex")
    ]
    assert not any(map(markers_in, bodies))


def test_it_opens_no_other_page_and_no_other_experiment(shared, client, owner):
    (first, _), prefix, query, _ = shared
    run, private = first.runs.all()[0].pk, actions.create(owner, TINY, name="Secret plans")
    pages = [f"/experiments/{first.pk}/{name}" for name in ("", "report.html", "bundle.zip")]
    pages += [f"/api/runs/{run}", f"/api/runs/{run}/model", "/api/comparison-links"]
    pages += [f"/{route}?experiment={private.pk}" for route in routes.COMPARING if "<" not in route]
    for path in [*pages, f"/compare/share?{query}"]:
        assert client.get(prefix + path).status_code == 404, path
    assert (
        "Secret plans" not in client.get(f"{prefix}/compare?{query}&experiment={private.pk}").text
    )


def test_only_its_owner_can_make_or_revoke_it(shared, client, owner_client, outsider_client):
    (first, _), prefix, query, link = shared
    assert outsider_client.post(f"/compare/share?{query}").status_code == 404
    assert outsider_client.post(f"/compare/links/{link['id']}/revoke").status_code == 404
    assert link["secret"] in owner_client.get("/compare/share").text
    assert "It is private" not in owner_client.get(f"/experiments/{first.pk}/share").text
    owner_client.post(f"/compare/links/{link['id']}/revoke")
    assert client.get(f"{prefix}/compare?{query}").status_code == 404


def test_sharing_again_makes_another_link_only_for_someone_else(shared, owner, owner_client):
    _, _, query, _ = shared
    for label, links in ("", 1), ("Ana", 2), ("Ana", 2):
        owner_client.post(f"/compare/share?{query}", {"label": label})
        assert owner.comparison_links.count() == links


def test_a_comparison_outlives_all_but_the_last_of_its_experiments(shared, client, owner_client):
    (first, second), prefix, query, _ = shared
    actions.delete(first)
    for reader, path in (owner_client, f"/compare?{query}"), (client, f"{prefix}/compare"):
        page = reader.get(path, follow=True).text
        assert "has been deleted" in page and "By stacking" in page and "By tree" not in page
    actions.delete(second)
    assert owner_client.get(f"/compare?{query}").status_code == 404
    assert "This link does not work" in client.get(f"{prefix}/compare").text


def test_arms_on_a_table_are_loaded_in_a_few_queries(owner, api, django_assert_max_num_queries):
    sweep = {"members": list(range(2, 62))}
    batch = actions.create(owner, {"method": "bagging"}, dataset=marked_table(owner), sweep=sweep)
    with django_assert_max_num_queries(20):
        assert len(api.get(f"/api/comparison?experiment={batch.pk}").json()["arms"]) == 60
