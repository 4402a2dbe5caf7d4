import io
import json
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from evoweb.bundles import manifest
from evoweb.bundles.importing import import_bundle
from evoweb.bundles.reproduction import reproduction
from evoweb.bundles.writing import bundle_file
from evoweb.datasets import actions as tables
from evoweb.experiments import actions, labels, stored
from evoweb.experiments.models import Checkpoint, HistoryChunk, Population
from evoweb.jobs import limits
from tests.histories import assert_same_history
from tests.site.markers import body_of, marked_table
from tests.site.runs import SMALL, only_run

BAGS = {"method": "bagging", "members": 3}


def entries_of(experiment, with_table=False):
    archive = zipfile.ZipFile(io.BytesIO(body_of(bundle_file(experiment, with_table))))
    entries = {name: archive.read(name) for name in archive.namelist()}
    return entries | {"manifest.json": json.loads(entries["manifest.json"])}


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in entries.items():
            archive.writestr(name, data if isinstance(data, bytes) else json.dumps(data))
    return SimpleUploadedFile("bundle.zip", file.getvalue())


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def verdict(experiment):
    while (found := reproduction(experiment))["waiting"]:
        assert experiment.status == "finished"
    return found["agree"], found["differ"]


@pytest.fixture
def entries(owner, work):
    experiment = actions.create(owner, BAGS, dataset=marked_table(owner))
    work()
    return entries_of(experiment, with_table=True)


def test_a_batch_that_was_changed_along_the_way_is_reproduced(owner, outsider, work):
    spec, sweep = {"method": "ga", "population": 20, "generations": 8}, {"from": 0.01, "to": 0.2}
    original = actions.create(owner, spec, sweep={"mutation.rate": sweep}, sample=2)
    labels.describe(original, "Notes", ["tag"])
    work()
    actions.add_baseline(original), actions.add_replicates(original, 1), work()
    actions.extend(original, 3), actions.add_schema(original.runs.all()[0], "1" + "*" * 63), work()
    copy = import_bundle(outsider, zipped(entries_of(original)))
    assert reproduction(copy)["waiting"] == 6
    work()
    assert verdict(copy) == (6, 0)
    assert (copy.name, copy.notes, copy.tag_names) == (original.name, "Notes", ["tag"])
    for then in original.runs.all():
        [now] = [run for run in copy.runs.all() if run.spec == then.spec]
        assert_same_history(stored.result(now).history, stored.result(then).history)


def test_runs_that_the_clock_or_the_owner_stopped_end_at_the_same_generation(
    owner, outsider, work, step_by_step
):
    cancelled = actions.create(owner, SMALL)
    step_by_step(4)
    actions.cancel(cancelled)
    timed = actions.create(owner, SMALL | {"max_seconds": 1e-9})
    work()
    for original in (cancelled, timed):
        copy = import_bundle(outsider, zipped(entries_of(original)))
        work()
        assert only_run(copy).step == only_run(original).step < SMALL["generations"]
        assert verdict(copy) == (1, 0)


def test_tables_travel_with_their_reading_options(owner, outsider, outsider_api, work):
    swept = {"dataset": [str(marked_table(owner, target).pk) for target in ("outcome", "cost")]}
    tested = {"dataset": marked_table(owner, "ward"), "test_dataset": marked_table(owner, "ward")}
    for choices, runs in [({"sweep": swept}, 2), (tested, 1)]:
        original = actions.create(owner, BAGS, **choices)
        work()
        file = zipped(entries_of(original, with_table=True))
        copy = outsider_api.post("/api/bundles", {"file": file}).json()["id"]
        work()
        assert verdict(outsider.experiments.get(pk=copy)) == (runs, 0)
        assert outsider_api.get(f"/api/experiments/{copy}/reproduction").json()["agree"] == runs


def test_a_bundle_without_its_table_asks_for_a_copy(owner, outsider, work):
    table = marked_table(owner)
    original = actions.create(owner, BAGS, dataset=table)
    work()
    entries = entries_of(original)
    assert set(entries) == {"manifest.json", "runs/0.npy"}
    with pytest.raises(InputError, match=r"patients.csv.*90 rows.*own copy"):
        import_bundle(outsider, zipped(entries))
    with pytest.raises(InputError, match="the target 'cost'"):
        import_bundle(outsider, zipped(entries), marked_table(outsider, "cost"))
    tables.delete(table)
    original.refresh_from_db()
    copy = import_bundle(outsider, zipped(entries_of(original)), marked_table(outsider))
    work()
    assert verdict(copy) == (1, 0)


def test_results_that_differ_are_named_and_never_shown(entries, outsider, outsider_client, work):
    run, history = entries["manifest.json"]["runs"][0], np.load(io.BytesIO(entries["runs/0.npy"]))
    history[run["columns"].index("test_error"), 1] = 1e300
    run["versions"][0]["numpy"] = "1.0"
    counts = [kind.objects.count() for kind in (HistoryChunk, Population, Checkpoint)]
    copy = import_bundle(outsider, zipped(entries | {"runs/0.npy": npy(history)}))
    assert counts == [kind.objects.count() for kind in (HistoryChunk, Population, Checkpoint)]
    run["summary"]["train_error"] = -1.0
    boastful = import_bundle(outsider, zipped(entries))
    work()
    page = outsider_client.get(f"{copy.get_absolute_url()}reproduction").text
    assert all(w in page for w in ("Not reproduced", "At round 2, test_error", "numpy 1.0"))
    assert stored.result(only_run(copy)).history["test_error"].max() <= 1
    assert "train_error" in reproduction(boastful)["differences"][0]["difference"]


def test_what_a_bundle_says_counts_against_the_importers_storage(entries, outsider, settings, work):
    run = entries["manifest.json"]["runs"][0]
    padded = entries | {
        "runs/0.npy": npy(np.random.default_rng(0).random((len(run["columns"]), 100_000)))
    }
    size = len(padded["runs/0.npy"]) / 1e9
    settings.MAX_GIGABYTES = 1.5 * size
    copy = import_bundle(outsider, zipped(padded))
    work()
    assert limits.usage_of(outsider.pk).gigabytes > 0.8 * size
    with pytest.raises(InputError, match="does not fit"):
        import_bundle(outsider, zipped(padded))
    assert verdict(copy) == (0, 1)
    assert limits.usage_of(outsider.pk).gigabytes < size / 2


def changed(entries, path, value):
    document = within = json.loads(json.dumps(entries["manifest.json"]))
    for key in path[:-1]:
        within = within[key]
    within[path[-1]] = value
    return entries | {"manifest.json": document}


def test_a_bad_bundle_is_refused_with_its_cause_and_leaves_nothing(entries, outsider, monkeypatch):
    rows = len(entries["manifest.json"]["runs"][0]["columns"])
    cut = entries["runs/0.npy"][:-8]
    bad = [
        (SimpleUploadedFile("table.csv", b"a,b\n1,2"), "not an evoweb bundle"),
        (zipped({"other.txt": b""}), "manifest.json"),
        (zipped(entries, zipfile.ZIP_BZIP2), "Deflate"),
        (zipped(entries | {"manifest.json": b"[" * 100_000}), "damaged"),
        (zipped(entries | {"runs/0.npy": npy(np.full((rows, 3), None))}), "float64"),
        (zipped(entries | {"runs/0.npy": npy(np.zeros((2, 3)))}), "float64"),
        (zipped(entries | {"runs/0.npy": cut}), "float64"),
        (zipped(entries | {"tables/0": b""}), ""),
        (zipped(changed(entries, ["format"], 3)), "Upgrade"),
        (zipped(changed(entries, ["replicates"], 2)), "not those that its spec"),
        (zipped(changed(entries, ["runs", 0, "spec", "seed"], -1)), "not those that its spec"),
        (zipped(changed(entries, ["runs", 0, "spec", "members"], 10**9)), "runs.0.members"),
        (zipped(changed(entries, ["runs", 0, "summary", "x"], float("nan"))), "damaged"),
    ]
    for file, cause in bad:
        with pytest.raises(InputError, match=cause or None):
            import_bundle(outsider, file)
    monkeypatch.setattr(manifest, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        import_bundle(outsider, zipped(entries | {"tables/0": bytes(2**21)}))
    assert not outsider.experiments.exists() and not outsider.datasets.exists()


def places(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value[:2])
    for key, part in parts:
        yield (*path, key)
        if isinstance(part, dict | list):
            yield from places(part, (*path, key))


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = LEAVES | st.lists(LEAVES, max_size=2) | st.dictionaries(st.text(max_size=3), LEAVES)


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_change_to_the_manifest_is_imported_or_refused_cleanly(entries, outsider_client, data):
    path = data.draw(st.sampled_from(list(places(entries["manifest.json"]))))
    file = zipped(changed(entries, path, data.draw(VALUES)))
    reply = outsider_client.post("/import", {"file": file}, follow=True)
    assert reply.status_code == 200
    assert bool(reply.redirect_chain) != ("Nothing was imported" in reply.text)


def test_a_bundle_too_large_to_import_is_not_made_and_the_page_says_why(
    owner, owner_client, work, monkeypatch
):
    experiment = actions.create(owner, BAGS, dataset=marked_table(owner))
    work()
    address = f"{experiment.get_absolute_url()}bundle.zip"
    assert body_of(owner_client.get(address, {"table": "on"})).startswith(b"PK")
    monkeypatch.setattr(manifest, "MAX_UNPACKED_BYTES", 1000)
    assert "could not be imported" in owner_client.get(address, follow=True).text
    tables.delete(experiment.dataset)
    assert "has been deleted" in owner_client.get(address, {"table": "on"}, follow=True).text


def test_a_table_is_read_in_the_code_page_that_it_had(owner, outsider, work):
    """0.1.0 took every code page for Windows-1252, and its bundles do not say so."""
    rows = (f"{n * 7 % 10}.5,{['целый', 'битый'][n % 2]}\n" for n in range(30))
    data = ("размер,состояние\n" + "".join(rows)).encode("cp1251")
    table = tables.upload(owner, SimpleUploadedFile("table", data), {})
    entries = entries_of(actions.create(owner, BAGS, dataset=table), with_table=True)
    described = entries["manifest.json"]["tables"][0]
    assert described["options"] == {"encoding": "Windows-1251"}
    garbled = described["target"].encode("cp1251").decode("cp1252")
    described |= {"options": {}, "target": garbled}
    entries["manifest.json"]["format"] = 1
    assert import_bundle(outsider, zipped(entries)).dataset.outline.target == garbled
