import csv
import gzip
import io
import re
import runpy
import subprocess
import sys
from dataclasses import replace
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from engine.data.storage import table_to_bytes
from engine.data.values import Reading
from evoweb.bundles.importing import import_bundle
from evoweb.bundles.writing import bundle_file
from evoweb.datasets.actions import upload
from evoweb.datasets.models import Contents, Dataset
from evoweb.experiments.actions import create
from evoweb.experiments.models import Run
from evoweb.predictions.models import Prediction

FORMULA, MARKUP = "=1+1", "<img src=é>"
ROWS = [f"{n},{['01', '02', 'north'][n % 3]},{[FORMULA, MARKUP][n >= 30]}\n" for n in range(60)]
TRAINING = ("size,zone,kind\n" + "".join(ROWS)).encode()
NEW = b"note;zone;size\na;1;2,5\nb;west;58\nc;02;50\n"
NEW_ROWS = [{"size": 2.5, "zone": "01"}, {"size": 58, "zone": "west"}, {"size": 50, "zone": "02"}]
EXPECTED = [FORMULA, MARKUP, MARKUP]


def send(client, url, data=NEW, **fields):
    return client.post(url, {"file": SimpleUploadedFile('new "rows".csv', data), **fields})


def post_json(api, url, body):
    return api.post(url, body, content_type="application/json")


def queue(api, **fields):
    dataset = send(api, "/api/datasets", TRAINING, **fields).json()["id"]
    spec = {"method": "bagging", "members": 5, "seed": 1}
    body = {"name": 'Plots "é"; x', "spec": spec, "dataset": dataset}
    experiment = post_json(api, "/api/experiments", body).json()["id"]
    return api.get(f"/api/experiments/{experiment}").json()["runs"][0]["id"]


@pytest.fixture
def run(api, work):
    run = queue(api)
    work()
    return run


def evoweb(*words):
    command = [sys.executable, Path(__file__).parents[2] / "manage.py", *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("data", [NEW, gzip.compress(NEW)], ids=["here", "in a child process"])
def test_a_file_and_typed_rows_give_the_same_predictions(api, run, data):
    reply = send(api, f"/api/runs/{run}/predict-file", data).json()
    assert reply == post_json(api, f"/api/runs/{run}/predict", {"rows": NEW_ROWS}).json()
    assert reply["predictions"] == EXPECTED
    assert [sum(row) for row in reply["probabilities"]] == pytest.approx([1, 1, 1])
    assert reply["probabilities"][0][reply["classes"].index(FORMULA)] > 0.5
    assert len(reply["notices"]) == 1 and "zone" in reply["notices"][0]


def test_both_downloads_predict_as_the_site_does(api, run, tmp_path):
    for kind in ("evoweb", "python"):
        reply = api.get(f"/api/runs/{run}/model?format={kind}")
        assert reply.get("Content-Disposition", "").startswith("attachment"), reply.content
        (tmp_path / kind).write_bytes(reply.content)
    (tmp_path / "new.csv").write_bytes(NEW)
    printed = evoweb("predict", tmp_path / "evoweb", tmp_path / "new.csv")
    assert printed.stdout == send(api, f"/api/runs/{run}/predict-file?format=csv").text
    assert "zone" in printed.stderr
    predict = runpy.run_path(str(tmp_path / "python"))["predict"]
    assert list(map(predict, NEW_ROWS)) == EXPECTED


def test_the_command_names_a_file_that_is_no_model(tmp_path):
    (tmp_path / "new.csv").write_bytes(NEW)
    printed = evoweb("predict", tmp_path / "new.csv", tmp_path / "new.csv")
    assert (printed.returncode, printed.stdout) == (2, "")
    assert "not a file saved by evoweb" in printed.stderr and "Traceback" not in printed.stderr


def test_the_page_offers_a_file_s_predictions_with_labels_as_text(owner_client, run):
    page = send(owner_client, f"/predictions/runs/{run}/file").text
    assert "Download 3 rows" in page and "<img" not in page
    download = owner_client.get(re.search(r'href="(.*?\.csv)"', page)[1])
    assert "new-rows-predictions.csv" in download["Content-Disposition"]
    rows = list(csv.reader(io.StringIO(download.content.decode("utf-8-sig")), delimiter=";"))
    assert [";".join(row[:3]) for row in rows] == NEW.decode().splitlines()
    assert [row[3] for row in rows] == ["prediction", "'" + FORMULA, MARKUP, MARKUP]
    assert rows[1][4:] == ["0,0", "1,0"]  # in the file's own decimal mark


def test_only_a_run_s_latest_predictions_are_held(owner_client, run):
    for _ in range(5):
        send(owner_client, f"/predictions/runs/{run}/file")
    assert Prediction.objects.count() == 3


def test_a_typed_row_is_predicted_with_a_notice_for_its_blank(owner_client, run):
    assert '<option value="north">' in owner_client.get(f"/predictions/runs/{run}/").text
    page = owner_client.post(f"/predictions/runs/{run}/row", {"cell_0": "3", "cell_1": ""}).text
    assert f"<dd>{FORMULA}</dd>" in page
    assert re.search("notice warning.*zone", page)


def test_a_missing_column_is_named(api, owner_client, run):
    reply = post_json(api, f"/api/runs/{run}/predict", {"rows": [{"size": 1}]})
    assert reply.status_code == 422 and "'zone'" in reply.json()["detail"]
    assert "zone" in send(owner_client, f"/predictions/runs/{run}/file", b"size,a\n1,2\n").text


def test_regression_gives_numbers_and_no_probabilities(api, work):
    run = queue(api, target="size")
    work()
    reply = send(api, f"/api/runs/{run}/predict-file?format=csv", TRAINING).text.splitlines()
    assert reply[0] == "prediction"
    assert float(reply[1]) < 30 < float(reply[60])


def test_a_run_that_has_not_finished_says_so(api, owner_client):
    run = queue(api)
    assert "once it has finished" in owner_client.get(f"/predictions/runs/{run}/").text
    assert api.get(f"/api/runs/{run}/model").status_code == 422


def test_a_model_outlives_its_table(api, run):
    dataset = api.get("/api/datasets").json()["items"][0]["id"]
    assert api.delete(f"/api/datasets/{dataset}?confirm=true").status_code == 204
    assert send(api, f"/api/runs/{run}/predict-file").json()["predictions"] == EXPECTED


def test_an_outsider_can_neither_predict_nor_download(
    owner_client, outsider_client, outsider_api, run
):
    send(owner_client, f"/predictions/runs/{run}/file")
    replies = [
        outsider_client.get(f"/predictions/{Prediction.objects.get().pk}.csv"),
        outsider_client.get(f"/predictions/runs/{run}/"),
        outsider_client.get(f"/predictions/runs/{run}/model.python"),
        outsider_client.post(f"/predictions/runs/{run}/row"),
        send(outsider_client, f"/predictions/runs/{run}/file"),
        outsider_api.get(f"/api/runs/{run}/model"),
        send(outsider_api, f"/api/runs/{run}/predict-file"),
        post_json(outsider_api, f"/api/runs/{run}/predict", {"rows": NEW_ROWS}),
    ]
    assert {reply.status_code for reply in replies} == {404}


WITH_TOTAL = (
    b"id,size,zone\nA1,2,01\nB2,58,02\nC3,50,02\nD4,-1.5,01\nAll,108.5,\n\nSource: the survey\n"
)


def test_totals_and_footnotes_keep_their_place_without_a_prediction(api, run, tmp_path):
    url, expected = f"/api/runs/{run}/predict-file", [*EXPECTED, FORMULA, None, None]
    assert send(api, url, WITH_TOTAL).json()["predictions"] == expected
    beside = send(api, f"{url}?format=csv&with_columns=true", WITH_TOTAL).text
    rows = list(csv.reader(io.StringIO(beside)))
    own = filter(None, WITH_TOTAL.decode().splitlines())
    assert [",".join(row[:3]).rstrip(",") for row in rows] == [line.rstrip(",") for line in own]
    assert [row[3].lstrip("'") or None for row in rows[1:]] == expected
    (tmp_path / "model").write_bytes(api.get(f"/api/runs/{run}/model").content)
    (tmp_path / "new.csv").write_bytes(WITH_TOTAL)
    printed = evoweb("predict", tmp_path / "model", tmp_path / "new.csv", "--with-columns")
    assert printed.stdout == beside


def test_the_page_numbers_rows_as_the_file_does_and_says_why_one_is_left_out(owner_client, run):
    page = send(owner_client, f"/predictions/runs/{run}/file", b"New plots\n\n" + WITH_TOTAL).text
    rows = dict(re.findall(r'<tr><td class="number">(\d+)</td>(.*?)</tr>', page))
    assert list(rows) == ["4", "5", "6", "7", "8", "10"] and "Download 4 rows" in page
    assert FORMULA in rows["4"] and "left out (a sum" in rows["8"] and "(a note" in rows["10"]


def test_a_typed_duration_s_unit_is_named(owner, owner_client, work):
    table = "wait,size,kind\n"
    table += "".join(f"{n % 9} days 01:00:00,{n % 7},{n % 2}\n" for n in range(40))
    dataset = upload(owner, SimpleUploadedFile("waits.csv", table.encode()), {})
    run = create(owner, {"method": "tree"}, dataset=dataset).runs.get()
    work()
    page = owner_client.get(reverse("predictions:panel", args=[run.pk])).text
    assert re.findall(r">(\w+) <span[^>]*>\(seconds\)", page) == ["wait"]


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


def test_a_workbook_s_sheet_is_found_by_its_columns_or_offered(owner_client, run):
    url, other = f"/predictions/runs/{run}/file", [{"a": 1, "b": 2}] * 20
    assert "Download 3 rows" in send(owner_client, url, workbook(costs=other, new=NEW_ROWS)).text
    both = workbook(may=NEW_ROWS, june=NEW_ROWS[:2])
    answers = re.findall(r'name="answers" value="(.*?)"', send(owner_client, url, both).text)
    assert "Download 2 rows" in send(owner_client, url, both, answers=unescape(answers[1])).text


def test_a_typed_number_in_doubt_is_asked_about(owner_client, run):
    url, row = f"/predictions/runs/{run}/row", {"cell_0": "1,500", "cell_1": "01"}
    answers = re.findall(r'name="answers" value="(.*?)"', owner_client.post(url, row).text)
    pages = [owner_client.post(url, row | {"answers": unescape(each)}).text for each in answers]
    assert [FORMULA in re.search("<dd>.*</dd>", page)[0] for page in pages] == [False, True]


def test_labels_alike_are_merged_through_the_api(api):
    file = b"x,y\n" + b"1.5,Yes\n2.5,yes\n3.5,no\n" * 4
    assert send(api, "/api/datasets", file).json()["question"]["option"] == "labels"
    assert send(api, "/api/datasets", file, labels="merge").json()["classes"] == 2


def test_a_bundle_made_before_labels_were_asked_about_keeps_them_apart(owner):
    file = SimpleUploadedFile("answers.csv", b"x,y\n" + b"1.5,Yes\n2.5,yes\n3.5,no\n" * 4)
    table = upload(owner, file, {"labels": "keep"})
    Dataset.objects.update(options={})
    table.refresh_from_db()
    bundle = bundle_file(create(owner, {"method": "tree"}, dataset=table), with_table=True)
    imported = import_bundle(owner, SimpleUploadedFile("bundle.zip", b"".join(bundle)))
    assert imported.dataset.outline.classes == 3


def test_a_table_stored_without_its_reading_gives_a_model_that_has_it(api, work):
    fares = "".join(f"{n}.500;{n},5\n" for n in range(1, 60))
    dataset = send(api, "/api/datasets", f"metres;fare\n{fares}".encode()).json()["id"]
    stored = replace(Dataset.objects.get().table(), reading=Reading(recorded=False))
    Contents.objects.update(parquet=table_to_bytes(stored))
    post_json(api, "/api/experiments", {"spec": {"method": "tree"}, "dataset": dataset})
    work()
    reply = send(api, f"/api/runs/{Run.objects.get().pk}/predict-file", b"metres\n50.500\n").json()
    assert reply["predictions"] == pytest.approx([50.5], abs=8)


def test_submit_passes_on_the_answer_to_a_question(server, tmp_path, monkeypatch):
    (tmp_path / "spec.json").write_text('{"method": "tree"}')
    (tmp_path / "data.csv").write_bytes(b"x,y\n" + b"1.5,Yes\n2.5,yes\n3.5,no\n" * 4)
    monkeypatch.setenv("EVOWEB_TOKEN", server.token)
    words = ["submit", tmp_path / "spec.json", "--url", server.url, "--data", tmp_path / "data.csv"]
    assert "'Yes' and 'yes'" in evoweb(*words).stderr
    assert evoweb(*words, "--labels", "merge", "--types", "x=number").returncode == 0
