"""Values that are stored in parts. Here a part is small, so that ordinary results need many."""

import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.db.models import BinaryField, F, Sum
from django.db.models.functions import Length
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import engine
from evoweb.datasets import actions as datasets
from evoweb.datasets.models import Upload
from evoweb.experiments import actions, stored
from evoweb.experiments.models import Run
from evoweb.jobs import limits
from evoweb.operations.status import STORES
from evoweb.storage import fields
from evoweb.storage.fields import MARK, REFERENCE, Replaced, blob_fields, read_one, size_of
from evoweb.storage.models import Part
from tests.site.runs import assert_as_undisturbed

PART = 256
TABLE = "a,b,kind\n" + "".join(f"{n % 7},{n * n % 11},{'xy'[n % 7 > 3]}\n" for n in range(90))
BAGGING = {"method": "bagging", "learner": "knn", "members": 4, "seed": 1}
GA = {"method": "ga", "population": 20, "generations": 12, "target_fitness": None, "seed": 1}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(fields, "PART_BYTES", PART)


def as_stored(field):
    with connection.cursor() as cursor:
        cursor.execute(f'SELECT "{field.column}" FROM {field.model._meta.db_table}')
        return [bytes(value) for (value,) in cursor.fetchall() if value is not None]


def assert_tidy():
    """Nothing stored is longer than a part, and every part has a row that refers to it."""
    values = [value for field in blob_fields() for value in as_stored(field)]
    assert max(map(len, values), default=0) <= PART
    assert not Part.objects.annotate(size=Length("data")).filter(size__gt=PART).exists()
    referred_to = {value for value in values if value.startswith(MARK) and len(value) == 40}
    assert set(Part.objects.values_list("reference", flat=True)) == referred_to


values = st.one_of(
    st.sampled_from([0, REFERENCE.size, PART, PART + 1, 2 * PART, 1000]).flatmap(
        lambda size: st.randoms(use_true_random=True).map(lambda random: random.randbytes(size))
    ),
    st.just(REFERENCE.pack(MARK, b"a file like this", 1000)),
)
steps = st.tuples(st.sampled_from(["put", "put", "delete", "undo"]), st.integers(1, 3), values)


@settings(suppress_health_check=list(HealthCheck))
@given(st.lists(steps, max_size=8))
def test_any_sequence_of_writes_reads_back_and_leaves_no_stray_part(db, sequence):
    Upload.objects.all().delete()
    expected = {}
    for step, pk, value in sequence:
        with transaction.atomic():
            if step == "delete":
                Upload.objects.filter(pk=pk).delete()
                expected.pop(pk, None)
                continue
            Upload.objects.bulk_create(
                [Upload(pk=pk, content=value)],
                update_conflicts=True,
                unique_fields=["id"],
                update_fields=["content"],
            )
            if step == "undo":
                transaction.set_rollback(True)
            else:
                expected[pk] = value
    assert dict(Upload.objects.values_list("pk", "content")) == expected
    sizes = dict(Upload.objects.values_list("pk", size_of("content")))
    assert sizes == {pk: len(value) for pk, value in expected.items()}
    for pk, value in expected.items():
        assert b"".join(fields.stream(Upload.objects.filter(pk=pk), "content")) == value
    assert_tidy()


def test_a_value_that_is_replaced_while_it_is_read_is_read_again(db):
    Upload.objects.create(content=b"a" * 1000)
    parts_asked_for = []

    def replace_at_the_third_part(execute, sql, *rest):
        if sql.startswith('SELECT "storage_part"'):
            parts_asked_for.append(sql)
            if len(parts_asked_for) == 3:
                Upload.objects.update(content=b"b" * 700)
        return execute(sql, *rest)

    with connection.execute_wrapper(replace_at_the_third_part):
        assert read_one(Upload.objects.all(), "content") == b"b" * 700
    Part.objects.filter(number=1).delete()
    with pytest.raises(Replaced, match=r"Part 1 of the stored value \w+ is missing"):
        read_one(Upload.objects.all(), "content")


def test_a_short_value_costs_no_query_and_an_old_long_one_stays_in_its_row(
    db, django_assert_num_queries, monkeypatch
):
    monkeypatch.setattr(fields, "PART_BYTES", 5000)
    with django_assert_num_queries(1):
        Upload.objects.create(content=b"x" * 5000)
    monkeypatch.setattr(fields, "PART_BYTES", PART)
    with django_assert_num_queries(1):
        assert read_one(Upload.objects.all(), "content") == b"x" * 5000
    assert not Part.objects.exists()


def test_runs_are_stored_counted_and_deleted_in_parts(owner, work):
    table = datasets.upload(owner, SimpleUploadedFile("t.csv", TABLE.encode()), {})
    bagging = actions.create(owner, BAGGING, dataset=table)
    ga = actions.create(owner, GA)
    work()
    actions.extend(ga, 3)
    work()
    assert_tidy()
    assert_as_undisturbed(ga.runs.get(), GA | {"generations": 15})
    run = bagging.runs.get()
    assert stored.model_file(run) == engine.run(run.spec, table.table()).model.to_bytes()

    of_runs = [field for field in blob_fields() if hasattr(field.model, "run")]
    whole = sum(
        len(value or b"")
        for field in of_runs
        for value in field.model.objects.values_list(field.name, flat=True)
    )
    assert Run.objects.aggregate(all=Sum(F("stored_bytes")))["all"] == whole
    assert limits.usage_of(owner.pk).gigabytes == pytest.approx((whole + len(TABLE)) / 1e9)

    for experiment in (bagging, ga):
        actions.delete(experiment)
    datasets.delete(table)
    assert not Part.objects.exists()


def test_every_binary_column_takes_any_size_and_is_on_the_status_page():
    every = (field for model in apps.get_models() if model != Part for field in model._meta.fields)
    binary = {field for field in every if isinstance(field, BinaryField)}
    shown = {model._meta.get_field(name) for places in STORES.values() for model, name in places}
    assert binary == set(blob_fields()) == shown


THERE_AND_BACK = """
import sys, django
from pathlib import Path
django.setup()
from evoweb.commands.site import account, migrate
from evoweb.operations.backups import back_up, restore
from evoweb.experiments.models import Experiment
from evoweb.jobs.shift import Shift
from tests.site.test_storage import *

fields.PART_BYTES, backup = PART, Path(sys.argv[1])
migrate()
if backup.exists():
    restore(backup)
    experiment = Experiment.objects.get()
    assert_as_undisturbed(experiment.runs.get(), GA)
    actions.extend(experiment, 3)
    backup.unlink()
else:
    experiment = actions.create(account(), GA)
Shift().work()
assert_as_undisturbed(experiment.runs.get(), experiment.runs.get().spec)
assert Part.objects.count() > 50
assert_tidy()
back_up(backup)
actions.delete(experiment)
assert not Part.objects.exists()
"""


def test_parts_work_on_postgresql_and_through_a_backup(postgres, tmp_path):
    for place in [{"DATABASE_URL": postgres.new_database()}, {"EVOWEB_HOME": str(tmp_path / "a")}]:
        command = [sys.executable, "-c", THERE_AND_BACK, tmp_path / "backup"]
        subprocess.run(command, cwd=Path(__file__).parents[2], env=os.environ | place, check=True)


@pytest.mark.parametrize("part_bytes", [PART, 2**20])
def test_parts_fit_a_database_s_limit_and_its_refusal_is_named(
    owner, work, monkeypatch, part_bytes
):
    monkeypatch.setattr(fields, "PART_BYTES", part_bytes)
    experiment = actions.create(owner, GA | {"population": 3000, "generations": 1})
    before = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10_000)
    try:
        work()
    finally:
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, before)
    run = experiment.runs.get()
    refused = ("failed", "The database refused to store or read it: string or blob too big")
    assert (run.status, run.error) == (("finished", "") if part_bytes == PART else refused)
