"""Requests that really run at the same time, on both databases."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request

import pytest

from tests.site.processes import wait_until

TINY = {"method": "ga", "population": 6, "generations": 3, "target_fitness": None, "seed": 1}
ROUNDS = 4
REQUESTS = [
    ("POST", "/baseline", {}),
    ("POST", "/replicates", {"more": 2}),
    ("POST", "/extend", {"more": 2}),
    ("POST", "/schemata", {"schema": "1" + "*" * 63}),
    ("POST", "/links", {}),
    ("POST", "/cancel", {}),
    ("POST", "/retry", {}),
    ("GET", "/bundle", None),
    ("GET", "", None),
]


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def site(request, start_server):
    if request.param == "SQLite":
        return request.getfixturevalue("server")
    return start_server(DATABASE_URL=request.getfixturevalue("postgres").new_database())


def status_of(site, method, path, body, key=""):
    headers = {"Authorization": f"Bearer {site.token}", "Idempotency-Key": key}
    data = None if body is None else json.dumps(body).encode()
    try:
        with site.opener.open(Request(site.url + path, data, headers, method=method)) as reply:
            reply.read()
            return reply.status
    except HTTPError as refusal:
        with refusal:
            return refusal.code


def test_twin_requests_act_once_and_those_that_overlap_a_delete_get_404(site):
    def new():
        made = site.post("/api/experiments", {"spec": TINY, "replicates": 3})
        return f"/api/experiments/{made['id']}"

    def at_once(path, requests, key=""):
        asked = [
            pool.submit(status_of, site, m, path + end, body, key) for m, end, body in requests
        ]
        return {each.result() for each in asked}

    with ThreadPoolExecutor(len(REQUESTS) + 1) as pool:
        path = new()
        assert at_once(path, REQUESTS[:5] * 2, "click") == {200, 201}
        wait_until(lambda: site.get(path)["status"] == "finished", "the runs")
        now = site.get(path)
        assert (now["run_count"], len(site.get(f"{path}/links"))) == (10, 1)
        assert {run["step"] for run in now["runs"] if not run["is_baseline"]} == {5}

        seen = set()
        for number in range(ROUNDS):
            place = 2 * number % len(REQUESTS)
            seen |= at_once(new(), [*REQUESTS[:place], ("DELETE", "", None), *REQUESTS[place:]])
    assert {204} <= seen <= {200, 201, 204, 404, 422}
