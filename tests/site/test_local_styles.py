"""A table in any local style is the clean table, and gets its predictions, by every way in.

STYLE_SEEDS=50 runs fifty times as many files.
"""

import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

import engine
from evoweb.datasets.models import Dataset
from tests.local_files import local_file

TIMES = int(os.environ.get("STYLE_SEEDS", "1"))
SPEC = {"method": "tree", "seed": 1}


def send(client, url, data, **fields):
    return client.post(url, {"file": SimpleUploadedFile("table", data), **fields})


def assert_same(table, local):
    clean = engine.read_table(local.clean)
    assert list(table.set_aside) == [local.identifier] * bool(local.identifier), local.style
    pd.testing.assert_frame_equal(table.frame[[*table.inputs, table.target]], clean.frame)
    assert table.row_numbers.tolist() == local.lines


def expected_for(local):
    return engine.run(SPEC, engine.read_table(local.clean)).model.predict(local.clean).tolist()


def predictions_in(text, local):
    """Those of a download with the file's own columns, in which totals and notes have none."""
    separator = max(",;\t", key=text.partition("\n")[0].count)
    rows = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")), delimiter=separator)
    cells = [row["prediction"] for row in rows if row["prediction"]]
    if isinstance(expected_for(local)[0], str):
        return cells
    return [float(cell.replace(",", ".")) for cell in cells]


@pytest.mark.parametrize("seed", range(40 * TIMES))
def test_in_python(seed):
    local = local_file(seed)
    table = engine.read_table(local.data)
    assert_same(table, local)
    of_clean = engine.run(SPEC, engine.read_table(local.clean)).model
    for model in engine.run(SPEC, table).model, of_clean:
        for data in local.data, local.clean:
            np.testing.assert_array_equal(model.predict(data), of_clean.predict(local.clean))


@pytest.mark.parametrize("seed", range(100_000, 100_000 + 4 * TIMES))
def test_through_the_api_and_the_pages(seed, api, owner_client, work):
    local = local_file(seed)
    page = send(owner_client, "/datasets/", local.data).url
    pk = send(api, "/api/datasets", local.data).json()["id"]
    for stored in pk, page.split("/")[-2]:
        assert_same(Dataset.objects.get(pk=stored).table(), local)
    body = {"spec": SPEC, "dataset": pk}
    experiment = api.post("/api/experiments", body, content_type="application/json").json()["id"]
    work()
    run = api.get(f"/api/experiments/{experiment}").json()["runs"][0]["id"]
    replied = send(api, f"/api/runs/{run}/predict-file", local.data).json()["predictions"]
    assert [each for each in replied if each is not None] == expected_for(local)
    shown = send(owner_client, reverse("predictions:file", args=[run]), local.data).text
    download = owner_client.get(re.search(r'href="([^"]+)">Download', shown)[1])
    assert predictions_in(download.getvalue().decode(), local) == expected_for(local)


@pytest.mark.parametrize("seed", range(200_000, 200_000 + TIMES))
def test_on_the_command_line(seed, tmp_path):
    def evoweb(*words):
        command = [sys.executable, Path(__file__).parents[2] / "manage.py", *words]
        return subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")

    local = local_file(seed)
    (tmp_path / "table").write_bytes(local.data)
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    evoweb("run", "spec.json", "--data", "table", "--out", "out")
    printed = evoweb("predict", "out/model.evoweb", "table", "--with-columns")
    assert predictions_in(printed, local) == expected_for(local)
