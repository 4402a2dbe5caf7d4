"""How stored.tar.xz was made. It needs the code of 0.1.0 on PYTHONPATH, and is never run again.

The archive holds a data folder, its backup, a bundle of each experiment, and expected.json. Its
runs have failed, or were paused, cancelled, extended, or given schemas and baselines.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import django

GA = {"method": "ga", "problem": {"name": "onemax", "length": 24}, "population": 12, "seed": 1}
PLAIN = GA | {"generations": 8, "target_fitness": None, "schemata": []}
BAGS = {"method": "bagging", "members": 6, "seed": 1}
SCHEMA = "11" + "*" * 22


def make_experiments(owner):
    from django.core.files.uploadedfile import SimpleUploadedFile

    from evoweb.datasets import actions as tables
    from evoweb.experiments import actions
    from evoweb.jobs import leases, turns
    from evoweb.jobs.shift import Shift, Turn

    def new(name, spec, **more):
        return actions.create(owner, spec, name=name, **more)

    def begin(steps):
        turn = Turn(Shift(), turns.claim())
        turn.save([turn.runner.advance(0) for _ in range(steps)])
        return turn.run

    def table():
        lines = [f"{i % 7},{i * 5 % 11},{'ab'[i % 7 + i * 5 % 11 > 8]}" for i in range(40)]
        file = SimpleUploadedFile("small.csv", "\n".join(["x,y,kind", *lines]).encode())
        return tables.upload(owner, file, {})

    work, kept, lost = Shift().work, table(), table()
    grid = {"sweep": {"elites": [0, 2]}, "replicates": 2}
    new("untouched", GA | {"generations": 4}, **grid)
    new("out of time", PLAIN | {"max_seconds": 1e-9})
    followed = new("extended and followed", GA | {"generations": 3})
    solved = new("solved early", GA | {"generations": 40, "target_fitness": 20}, **grid)
    lengths = new("swept length", PLAIN, sweep={"generations": [2, 4]}, replicates=2)
    budgets = new("swept budget", PLAIN, sweep={"max_evaluations": [30, 60]})
    methods = {"method": ["bagging", "adaboost"]}
    swept = new("swept method", {"problem": "iris", "seed": 1}, sweep=methods)
    climbed = new("baseline", PLAIN, **grid)
    orphan = new("table deleted", BAGS, dataset=lost)
    work()
    actions.add_baseline(climbed)
    actions.add_schema(followed.runs.get(), SCHEMA)
    actions.add_schema(climbed.runs.all()[1], SCHEMA)
    for experiment in (followed, solved, lengths, budgets, swept, climbed, orphan):
        actions.extend(experiment, 5)
    work()
    tables.delete(lost)

    batch = new("cancelled batch", PLAIN, **grid)
    Shift().take(turns.claim())
    begin(4)
    actions.cancel(batch)
    for name, spec, more in [("GA", PLAIN, {}), ("bagging", BAGS, {"dataset": kept})]:
        cancelled = new(f"cancelled {name}", spec, **more)
        begin(3)
        actions.cancel(cancelled)
        work()
        new(f"failed {name}", spec, **more)
        leases.fail(begin(3), MemoryError())
        paused = new(f"paused {name}", spec, replicates=2, **more)
        leases.release(begin(3))
        actions.pause(paused)
    new("failed at once", PLAIN)
    leases.fail(turns.claim(), MemoryError())


def write_all(folder):
    from django.conf import settings
    from django.contrib.auth.models import User
    from django.test import Client

    import engine
    from evoweb.commands.site import migrate
    from evoweb.experiments.models import Experiment
    from evoweb.experiments.tables import table_of
    from evoweb.operations.backups import back_up

    migrate()
    owner = User.objects.create_user("owner")
    make_experiments(owner)
    client = Client(HTTP_HOST="localhost")
    client.force_login(owner)
    expected = {}
    for name in ("bundles", "data"):
        (folder / name).mkdir()
    for experiment in Experiment.objects.all():
        path = f"/api/experiments/{experiment.pk}"
        expected[experiment.name] = described = client.get(path).json()
        for run, then in zip(experiment.runs.all(), described["runs"], strict=True):
            then["history"] = client.get(f"/api/runs/{run.pk}/history").json()
            if run.status != "finished":
                then["summary_at_end"] = engine.run(run.spec, table_of(run)).summary
        bundle = client.get(f"{path}/bundle", {"table": bool(experiment.dataset)})
        (folder / "bundles" / f"{experiment.name}.zip").write_bytes(bundle.getvalue())
    (folder / "expected.json").write_text(json.dumps(expected, indent=0, allow_nan=False))
    client.logout()
    back_up(folder / "backup.sqlite3")
    with closing(sqlite3.connect(settings.HOME / "evoweb.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(folder / "data" / "evoweb.sqlite3")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(DJANGO_SETTINGS_MODULE="evoweb.settings", EVOWEB_HOME=home)
        django.setup()
        write_all(Path(scratch))
        shutil.make_archive(str(Path(__file__).with_name("stored")), "xztar", scratch)
