import gzip
import io
from dataclasses import replace

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

import engine
from engine.data.storage import table_to_bytes
from engine.data.values import Reading
from evoweb.datasets.models import Contents, Dataset, Upload
from evoweb.experiments import actions
from evoweb.experiments.models import Experiment

ROWS = [f"{n + 1},{n * 7 % 10}.5,{['red', 'blue'][n % 2]},{n % 3}\n" for n in range(30)]
PLOTS = ("id,size,colour,grade\n" + "".join(ROWS)).encode()
ONE_OR_A_THOUSAND = b"mass;kind\n1,250;a\n2,500;b\n750;a\n"


def send(client, url, data=PLOTS, name="plots.csv", **fields):
    return client.post(url, {"file": SimpleUploadedFile(name, data), **fields})


def post_json(api, url, body):
    return api.post(url, body, content_type="application/json")


def start(api, dataset, **more):
    body = {"name": "Plots", "spec": {"method": "tree"}, "dataset": str(dataset.pk), **more}
    reply = post_json(api, "/api/experiments", body)
    assert reply.status_code == 201, reply.content
    return Experiment.objects.get(pk=reply.json()["id"])


def newest():
    return Dataset.objects.newest_versions().get()


@pytest.fixture
def dataset(api):
    return Dataset.objects.get(pk=send(api, "/api/datasets").json()["id"])


def test_an_upload_leads_to_its_preview(owner_client):
    page = owner_client.get(send(owner_client, "/datasets/").url).text
    assert "Classification, 3 classes" in page
    assert "<strong>id</strong> (an identifier)" in page
    assert f"/new?dataset={Dataset.objects.get().pk}" in page


@pytest.mark.parametrize("data", [PLOTS, gzip.compress(PLOTS)], ids=["here", "in a child process"])
def test_a_table_from_the_api_can_be_used_at_once(api, work, data):
    reply = send(api, "/api/datasets", data, target="colour", types='{"grade": "category"}').json()
    assert (reply["rows"], reply["target"], reply["columns"][3]["type"]) == (
        30,
        "colour",
        "category",
    )
    assert api.get(f"/api/datasets/{reply['id']}").json()["columns"] == reply["columns"]
    experiment = start(api, Dataset.objects.get())
    work()
    assert experiment.status == "finished"


@pytest.mark.parametrize(
    ("data", "fields", "message"),
    [
        (b"", {}, "empty"),
        (PLOTS, {"target": "color"}, "Did you mean 'colour'"),
        (PLOTS, {"types": "{"}, "JSON"),
        (PLOTS, {"header": "x"}, "header"),
        (gzip.compress(b"a,b\n"), {}, "no rows"),
        (gzip.compress(ONE_OR_A_THOUSAND), {}, "Set the option decimal"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_with_its_cause_and_nothing_is_stored(api, data, fields, message):
    reply = send(api, "/api/datasets", data, **fields)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]
    assert not Upload.objects.exists()


def test_a_file_that_only_needs_another_option_is_kept(owner_client):
    url = send(owner_client, "/datasets/", target="color").url
    page = owner_client.get(url).text
    assert 'value="color"' in page and "There is no column" in page
    owner_client.post(url, {"target": "colour"})
    assert newest().outline.target == "colour"


def test_a_last_column_that_cannot_be_the_target_is_asked_about(owner_client, api):
    data = "x,y,town\n" + "".join(f"{n % 70}.5,{n % 3},t{n % 1100}\n" for n in range(4000))
    assert send(api, "/api/datasets", data.encode()).json()["question"]["option"] == "target"
    url = send(owner_client, "/datasets/", data.encode()).url
    assert "1,100 labels" in owner_client.get(url).text
    owner_client.post(url, {"choice": "y"})
    assert newest().outline.inputs == ["x", "town"]


def test_an_ambiguous_file_waits_for_an_answer(owner_client, api):
    url = send(owner_client, "/datasets/", ONE_OR_A_THOUSAND).url
    assert "more than one way" in owner_client.get(url).text
    assert "needs a choice" in owner_client.get("/datasets/").text
    unread = {"spec": {"method": "tree"}, "dataset": str(Dataset.objects.get().pk)}
    assert "not read yet" in post_json(api, "/api/experiments", unread).json()["detail"]
    owner_client.post(url, {"choice": "comma"})
    assert (newest().version, newest().table().frame["mass"].tolist()) == (1, [1.25, 2.5, 750])
    assert "more than one way" in owner_client.get(url).text  # the browser's Back button
    owner_client.post(url, {"choice": "point"})
    assert (newest().version, newest().table().frame["mass"].tolist()) == (2, [1250, 2500, 750])
    assert "needs a choice" not in owner_client.get("/datasets/").text


def test_changes_make_a_new_version_and_runs_keep_theirs(owner_client, api, dataset):
    experiment = start(api, dataset)
    form = {"target": 1, "task": "", "type_0": "number", "type_1": "number", "type_2": "ignore"}
    url = owner_client.post(dataset.get_absolute_url(), form).url
    new = Dataset.objects.newest_versions().get()
    assert (new.version, new.get_absolute_url()) == (2, url)
    assert (new.outline.target, new.outline.task) == ("size", "regression")
    assert new.outline.inputs == ["id", "grade"]
    assert Experiment.objects.get(pk=experiment.pk).dataset.table().target == "grade"
    assert Upload.objects.count() == 1


def test_applying_no_change_makes_no_version(owner_client, dataset):
    form = {"target": 3, "type_0": "ignore", "type_1": "number", "type_2": "category"}
    assert owner_client.post(dataset.get_absolute_url(), form).url == dataset.get_absolute_url()


def test_a_change_that_cannot_work_is_explained_and_makes_no_version(owner_client, dataset):
    reply = owner_client.post(dataset.get_absolute_url(), {"target": 2, "task": "regression"})
    assert "holds no numbers" in reply.text
    assert Dataset.objects.count() == 1


def test_the_api_changes_the_task(api, dataset):
    reply = post_json(api, f"/api/datasets/{dataset.pk}/versions", {"task": "regression"}).json()
    assert (reply["task"], reply["version"]) == ("regression", 2)
    assert [item["id"] for item in api.get("/api/datasets").json()["items"]] == [reply["id"]]


def test_choices_follow_their_columns_to_another_sheet(api, owner_client):
    book = openpyxl.Workbook()
    for title, names in [("May", "abcd"), ("June", "dacb"), ("other", "wxyz")]:
        sheet = book.create_sheet(title)
        for row in [list(names), [1.5, 2.5, 7, 0.1], [2.5, 0.5, 9, 0.7]]:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    chosen = {"sheet": "May", "target": "a", "types": '{"c": "ignore"}'}
    url = send(api, "/api/datasets", saved.getvalue(), **chosen).json()["url"]
    owner_client.post(url, {"sheet": "June", "target": 0})
    assert (newest().outline.target, newest().outline.inputs) == ("a", ["d", "b"])
    asking = owner_client.post(url, {"sheet": "other", "target": 0}).url
    assert "which was the target" in owner_client.get(asking).text
    owner_client.post(asking, {"choice": "x"})
    assert newest().options == {"sheet": "other", "target": "x"}


def test_choices_follow_their_columns_to_another_encoding(api):
    data = "цена,вес,ряд,y\n1.5,2,1,a\n2.5,7,2,b\n0.5,3,1,a\n".encode("cp1251")
    chosen = {"encoding": "cp1252", "target": "öåíà", "types": '{"ðÿä": "category"}'}
    pk = send(api, "/api/datasets", data, **chosen).json()["id"]
    reply = post_json(api, f"/api/datasets/{pk}/versions", {"encoding": "cp1251"}).json()
    assert (reply["target"], reply["options"]["types"]) == ("цена", {"ряд": "category"})


def test_rows_are_left_out_and_kept_on_the_page(owner_client):
    url = send(owner_client, "/datasets/", PLOTS + b",150,,30\n").url
    assert "Keep row 32" in owner_client.get(url).text
    url = owner_client.post(url, {"target": 3, "skip": "2, 5 - 30", "restore": "32"}).url
    assert newest().table().row_numbers.tolist() == [3, 4, 31, 32]
    assert 'value="2, 5-30"' in owner_client.get(url).text
    assert "such as 7, 10-20" in owner_client.post(url, {"target": 3, "skip": "last"}).text
    owner_client.post(url, {"target": 3, "skip": "", "keep": ""})
    assert newest().outline.rows == 30


def test_a_test_table_is_typed_as_the_training_table_was(api, dataset):
    other = b"Grade;size;colour\n2;1,5;red\n1;2,5;green\n2;3,5;red\n"
    test = Dataset.objects.get(pk=send(api, "/api/datasets", other).json()["id"])
    dataset.check_test_table(test)
    assert test.as_test_table(dataset.table()).frame["grade"].cat.codes.tolist() == [2, 1, 2]


def test_deleting_lists_what_stops_working_and_keeps_the_experiments(owner_client, api, dataset):
    actions.cancel(experiment := start(api, dataset))
    newer = post_json(api, f"/api/datasets/{dataset.pk}/versions", {"target": "size"}).json()["id"]
    assert experiment.get_absolute_url() in owner_client.get(f"/datasets/{newer}/delete").text
    refused = api.delete(f"/api/datasets/{newer}")
    assert (refused.status_code, refused.json()["experiments"][0]["name"]) == (409, "Plots")
    owner_client.post(f"/datasets/{newer}/delete")
    assert not any(model.objects.exists() for model in (Dataset, Upload, Contents))
    assert Experiment.objects.get().lost_its_table


def test_listing_and_deleting_never_load_the_bytes(owner_client, api, dataset):
    with CaptureQueriesContext(connection) as queries:
        assert "plots.csv" in owner_client.get("/datasets/").text
        assert api.delete(f"/api/datasets/{dataset.pk}").status_code == 204
    assert not [q for q in queries if '"parquet"' in q["sql"] or '"content"' in q["sql"]]


def test_an_outsider_finds_nothing(outsider_client, outsider_api, client, dataset):
    for path in (f"/datasets/{dataset.pk}/", f"/datasets/{dataset.pk}/delete"):
        assert outsider_client.get(path).status_code == 404
        assert outsider_client.post(path).status_code == 404
        assert client.get(path).status_code == 302
    path = f"/api/datasets/{dataset.pk}"
    assert outsider_api.get(path).status_code == outsider_api.delete(path).status_code == 404
    assert post_json(outsider_api, f"{path}/versions", {}).status_code == 404
    assert outsider_api.get("/api/datasets").json()["count"] == 0
    assert "plots.csv" not in outsider_client.get("/datasets/").text


def test_markup_in_a_file_stays_text(owner_client):
    data = b'<img src=x>,"""><img src=y>",y\n1,<img src=a>,p\n2,<IMG src=a>,q\n1,<img src=a>,p\n'
    url = send(owner_client, "/datasets/", data, "<img src=z>.csv").url
    for path in (url, url + "delete", "/datasets/"):
        page = owner_client.get(path).text
        assert "&lt;img src=" in page
        assert page.lower().count("<img") == 1  # the logo


def states(*labels, more=""):
    rows = (f"{n * 7 % 10 + 10 * (n % 2)}.5,{labels[n % 2]}\n" for n in range(30))
    return ("size,state\n" + "".join(rows) + more).encode()


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (states("good", "bad"), "Spell them as"),
        (b"size,state\nbig,sound\nsmall,worn\n", "needs numbers"),
    ],
)
def test_a_test_table_that_would_fail_the_run_is_refused_beforehand(api, test, cause):
    tables = [
        send(api, "/api/datasets", data).json()["id"] for data in (states("sound", "worn"), test)
    ]
    body = {"spec": {"method": "tree"}, "dataset": tables[0], "test_dataset": tables[1]}
    reply = post_json(api, "/api/experiments", body)
    assert (reply.status_code, reply.json()["field"]) == (422, "test_dataset")
    assert cause in reply.json()["detail"]
    assert not Experiment.objects.exists()


def test_a_test_table_of_the_first_release_keeps_its_rows_and_labels(api):
    """It read this file as Windows-1252, and kept the total. Checkpoints count on both."""
    data = states("целый", "битый", more="300.0,целый\n").decode().encode("cp1251")
    old = Dataset.objects.get(pk=send(api, "/api/datasets", data).json()["id"])
    assert old.outline.rows == 30
    then = engine.read_table(data, encoding="cp1252", rows={"32": "keep"})
    then = replace(then, reading=Reading(recorded=False), row_numbers=None)
    Contents.objects.update(parquet=table_to_bytes(then))
    assert old.table().reading.layout["encoding"] == "cp1252"
    assert old.as_test_table(old.table()).frame.equals(then.frame)
