"""The `evoweb` command, as a user types it."""

import csv
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

import engine
from engine.models import load_model
from evoweb.home import data_folder
from tests.histories import assert_same_history
from tests.site.processes import MANAGE
from tests.site.runs import SMALL


@pytest.fixture
def evoweb(tmp_path):
    def type_in(*words, **environment):
        environment = os.environ | {"EVOWEB_HOME": str(tmp_path / "data")} | environment
        command = [*MANAGE, *words]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return type_in


def test_run_needs_no_site_and_saves_what_the_engine_gives(evoweb, tmp_path):
    toml = 'method = "ga"\nseed = 5\ngenerations = 9\n[mutation]\nrate = 0.02\n'
    (tmp_path / "spec.toml").write_text(toml, encoding="utf-8-sig")
    printed = evoweb("run", "spec.toml", "--out", "out")
    expected = engine.run({"method": "ga", "seed": 5, "generations": 9, "mutation": {"rate": 0.02}})
    assert json.loads(printed.stdout) == expected.summary
    assert json.loads((tmp_path / "out/summary.json").read_text()) == expected.summary
    assert json.loads((tmp_path / "out/spec.json").read_text()) == expected.spec
    columns = zip(*csv.reader((tmp_path / "out/history.csv").read_text().splitlines()), strict=True)
    history = {name: [cell or None for cell in cells] for name, *cells in columns}
    assert_same_history(history, expected.history)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "words", [["run", "endless.json", "--out", "o"], ["classics", "--out", "o/history.csv"]]
)
def test_a_file_that_cannot_be_written_is_refused_before_the_work(evoweb, tmp_path, words):
    endless = SMALL | {"generations": 100_000, "population": 100_000}
    (tmp_path / "endless.json").write_text(json.dumps(endless))
    (tmp_path / "o/history.csv").mkdir(parents=True)
    printed = evoweb(*words)
    assert printed.returncode == 2
    assert printed.stderr == "evoweb: --out: cannot write to o/history.csv: Is a directory.\n"
    assert [path.name for path in (tmp_path / "o").iterdir()] == ["history.csv"]


def test_a_disk_that_fills_during_a_run_gives_one_message_and_the_summary(evoweb, tmp_path):
    (tmp_path / "small.json").write_text(json.dumps(SMALL))
    (tmp_path / "history.csv").symlink_to("/dev/full")
    printed = evoweb("run", "small.json", "--out", ".")
    assert printed.returncode == 2
    assert printed.stderr.endswith("cannot write to .: No space left on device.\n")
    assert json.loads(printed.stdout)["generation"] == 30


def test_standard_output_that_cannot_be_written_gives_one_message(tmp_path):
    (tmp_path / "small.json").write_text(json.dumps(SMALL))
    with Path("/dev/full").open("w") as full:
        command = [*MANAGE, "run", "small.json", "--out", "o"]
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("evoweb: Cannot write the output: No space left on device.\n")
    assert (tmp_path / "o/summary.json").exists()


def test_run_learns_from_a_table_and_saves_a_model_that_predicts(evoweb, tmp_path):
    (tmp_path / "spec.json").write_text('{"method": "bagging", "members": 5, "seed": 1}')
    rows = "".join(f"{'big' if i % 9 > 4 else 'small'},{i % 9}\n" for i in range(80))
    (tmp_path / "table.csv").write_text(f"label,size\n{rows}")
    printed = evoweb("run", "spec.json", "--data", "table.csv", "--target", "label", "--out", "o")
    assert json.loads(printed.stdout)["test_error"] == 0
    assert list(load_model(tmp_path / "o/model.evoweb").predict({"size": 8})) == ["big"]


@pytest.mark.parametrize(
    ("content", "words", "cause"),
    [
        ("", ["run", "absent.json"], "absent.json"),
        ("{", ["run", "spec.json"], "not valid JSON"),
        ('{"method": "ga", "elites": -1}', ["run", "spec.json"], "elites"),
        (json.dumps(SMALL), ["run", "spec.json", "--out", "."], "overwrite"),
        (json.dumps(SMALL), ["run", "spec.json", "--out", "spec.json"], "cannot write"),
        ("", ["strat"], "not a command"),
        ("", ["worker"], "evoweb up"),
        ("", ["token", "nobody"], "no such account"),
    ],
)
def test_bad_input_exits_2_with_one_message(evoweb, tmp_path, content, words, cause):
    (tmp_path / "spec.json").write_text(content)
    printed = evoweb(*words)
    assert (printed.returncode, printed.stdout, printed.stderr.count("\n")) == (2, "", 1)
    assert cause in printed.stderr


@pytest.mark.parametrize(
    "setting", ["DATABASE_URL=mysql://here/db", "REDIS_URL=6379", "EVOWEB_HOME=file"]
)
def test_a_bad_setting_is_one_message_that_names_it(evoweb, tmp_path, setting):
    name, value = setting.split("=")
    (tmp_path / "file").touch()
    printed = evoweb("token", **{name: value})
    assert (printed.returncode, printed.stderr.count("\n")) == (2, 1)
    assert name in printed.stderr


def test_commands_that_run_nothing_do_not_wait_for_the_compiler_to_load():
    program = (
        "import sys, django; django.setup(); from evoweb.commands import backup, link, worker;"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], cwd=Path(MANAGE[1]).parent, check=True)


def test_a_port_in_use_is_one_message(evoweb):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        printed = evoweb("up", "--port", str(taken.getsockname()[1]))
    assert (printed.returncode, printed.stderr.count("\n")) == (2, 1)
    assert "--port" in printed.stderr


def test_submit_queues_a_sweep_and_waits_for_it(evoweb, server, tmp_path):
    (tmp_path / "spec.json").write_text(json.dumps(SMALL))
    words = ["submit", "spec.json", "--url", server.url, "--sweep", "elites=0,2", "--wait"]
    runs = json.loads(evoweb(*words, EVOWEB_TOKEN=server.token).stdout)["runs"]
    expected = [engine.run(SMALL | {"elites": elites}).summary for elites in (0, 2)]
    assert [run["summary"] for run in runs] == expected
    refused = evoweb(*words, "--sweep", "mutation=bits", EVOWEB_TOKEN=server.token)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "mutation.name" in refused.stderr


def test_a_second_site_on_one_folder_is_refused(evoweb, server):
    printed = evoweb("up", "--port", "0", EVOWEB_HOME=server.environment["EVOWEB_HOME"])
    assert printed.returncode == 2
    assert "already running" in printed.stderr


def test_only_the_owner_can_read_the_data(server):
    home = Path(server.environment["EVOWEB_HOME"])
    for path in [home, home / "secret_key", *home.glob("evoweb.sqlite3*")]:
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_folder_with_other_uses_keeps_its_mode(tmp_path, monkeypatch):
    (tmp_path / "thesis.tex").touch()
    tmp_path.chmod(0o755)
    monkeypatch.setenv("EVOWEB_HOME", str(tmp_path))
    assert data_folder().stat().st_mode & 0o777 == 0o755


def test_the_migrations_are_up_to_date(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
