"""The SQLite file of a real site: its checkpoints, a disk that fills, and damage."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import pandas as pd
import pytest
from django.db import connection

from evoweb.sqlite import upkeep
from evoweb.sqlite.base import LOG_BYTES
from tests.site.processes import MANAGE, Server, wait_until
from tests.site.runs import SMALL

MB = 2**20
RELEASED = Path(__file__).parents[1] / "released/0.1.0/data"
# Random bits do not compress: each run stores about 7 MB.
BULKY = {
    "method": "ga",
    "problem": {"name": "onemax", "length": 8192},
    "population": 2000,
    "generations": 1,
    "schemata": [],
    "probes": False,
}


def test_no_checkpoint_runs_while_another_process_may_commit(start_server):
    file = start_server().home / "data/evoweb.sqlite3"
    with closing(sqlite3.connect(file, isolation_level=None, timeout=60)) as writer:
        writer.executescript("PRAGMA wal_autocheckpoint = 0; CREATE TABLE filler (data)")
        while True:
            writer.execute("INSERT INTO filler VALUES (randomblob(?))", [2 * LOG_BYTES])
            [pages] = writer.execute("BEGIN IMMEDIATE").execute("PRAGMA page_count").fetchone()
            if (before := file.stat().st_size) < pages * 4096:
                break
            writer.execute("ROLLBACK")  # the site got in between
        time.sleep(5 * upkeep.SECONDS)
        assert file.stat().st_size == before
        writer.execute("ROLLBACK")
        wait_until(lambda: file.stat().st_size > before, "a checkpoint")


def test_no_commit_starts_a_checkpoint_of_its_own(db):
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)


@pytest.fixture
def small_disk(tmp_path):
    """The data folder, on a file system of 120 MB."""
    (folder := tmp_path / "data").mkdir()
    as_root = ["sudo", "-n"] if os.geteuid() else []
    options = f"size=120m,uid={os.getuid()}"
    command = [*as_root, "mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]
    if not shutil.which(command[0]) or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("Mounting a small file system needs Linux, and root or sudo.")
    yield folder
    subprocess.run([*as_root, "umount", "--lazy", folder], check=True)


def finishes(site, experiment):
    path = f"/api/experiments/{experiment['id']}"
    wait_until(lambda: site.get(path)["status"] not in ("queued", "running"), "the runs")
    return site.get(path)["status"] == "finished"


def fill_up(folder):
    with suppress(OSError), (folder / "another program's").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(MB))


def test_deleting_on_a_full_disk_shrinks_the_file_and_runs_go_on(small_disk):
    file = small_disk / "evoweb.sqlite3"
    with Server(small_disk.parent) as site:
        site.sign_in()
        batch = site.post("/api/experiments", {"spec": BULKY, "replicates": 30})
        wait_until(lambda: b"disk is almost full" in site.read("/"), "the disk to fill")
        wait_until(lambda: file.stat().st_size > 45 * MB, "a checkpoint")

        rows = np.random.default_rng(0).random((300_000, 10))
        with pytest.raises(HTTPError, match="507"):
            site.upload("/api/datasets", pd.DataFrame(rows).add_prefix("x").to_parquet())
        assert set(site.get(f"/api/experiments/{batch['id']}")["counts"]) >= {"finished", "queued"}

        wait_until(lambda: site.get("/api/status")["queue"]["Runs"]["running"] == 0, "a rest")
        fill_up(small_disk)
        site.delete(f"/api/experiments/{batch['id']}")
        wait_until(lambda: file.stat().st_size < 3 * MB, "the file to shrink")
        (small_disk / "another program's").unlink()
        assert finishes(site, site.post("/api/experiments", {"spec": SMALL}))
        assert "Traceback" not in site.log.read_text()


def test_a_full_folder_of_the_first_release_shrinks_too(small_disk):
    shutil.copy(RELEASED / "evoweb.sqlite3", file := small_disk / "evoweb.sqlite3")
    with closing(sqlite3.connect(file)) as database, database:  # too much to rewrite at the start
        for _ in range(80):
            database.execute(
                "INSERT INTO experiments_historychunk (run_id, settled, data) "
                "SELECT min(id), 1, randomblob(?) FROM experiments_run",
                [MB],
            )
    with Server(small_disk.parent) as site:
        waiting = site.post("/api/experiments", {"spec": SMALL})
        for experiment in site.get("/api/experiments")["items"]:
            if experiment["id"] != waiting["id"]:
                site.delete(f"/api/experiments/{experiment['id']}")
        wait_until(lambda: file.stat().st_size < 3 * MB, "the file to shrink")
        assert finishes(site, waiting)


@pytest.mark.parametrize(
    ("damage", "command"),
    [
        (slice(0, 100), ["token"]),
        (slice(100, 4096), ["migrate"]),
        (slice(4096, None), ["up", "--port", "0"]),
    ],
)
def test_a_damaged_database_gets_one_clear_message(tmp_path, damage, command):
    content = bytearray((RELEASED / "evoweb.sqlite3").read_bytes())
    content[damage] = b"x" * len(content[damage])
    (tmp_path / "evoweb.sqlite3").write_bytes(content)
    environment = os.environ | {"EVOWEB_HOME": str(tmp_path)}
    ended = subprocess.run([*MANAGE, *command], env=environment, capture_output=True, text=True)
    [message] = ended.stderr.splitlines()
    assert (ended.returncode, "database is damaged" in message) == (2, True)
