"""Settings as people write them, and the servers that they name."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import engine
from evoweb import environment
from evoweb.commands import up
from tests.site.conftest import require
from tests.site.processes import MANAGE, PgBouncer, Redis, wait_until
from tests.site.runs import SMALL

READERS = {
    "DATABASE_URL": lambda name: environment.database(name, Path()),
    "REDIS_URL": environment.redis_url,
    "EVOWEB_URL": environment.public_url,
    "EVOWEB_HOSTS": environment.host_names,
    "EVOWEB_LOG_LEVEL": environment.log_level,
    "EVOWEB_WARM_UP": lambda name: environment.flag(name, True),
    "EVOWEB_MAX_RUNS": lambda name: environment.number(name, 50),
    "EVOWEB_MAX_HOURS": lambda name: environment.number(name, 50.0),
}


@pytest.fixture
def read(monkeypatch):
    def with_setting(setting):
        name, _, value = setting.partition("=")
        monkeypatch.setenv(name, value)
        return READERS[name](name)

    return with_setting


def in_a_site(program, **variables):
    """What it prints, in a process with these settings."""
    command = [sys.executable, "-c", f"import django; django.setup()\n{program}"]
    options = {"cwd": Path(MANAGE[1]).parent, "env": os.environ | variables, "text": True}
    return subprocess.check_output(command, **options).split()


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("EVOWEB_MAX_HOURS=1e3", 1000),
        ("EVOWEB_MAX_RUNS=", 50),
        ("EVOWEB_WARM_UP= No ", False),
        ("EVOWEB_HOSTS=lab, http://Lab.test:8000/,[::2]:80", ["lab", "lab.test", "[::2]"]),
        ("EVOWEB_URL=HTTPS://Lab.test/", "https://lab.test"),
        ("REDIS_URL=Redis://:a;b@host", "redis://:a%3Bb@host"),
        ("REDIS_URL=redis+socket:///run/redis.sock", "redis+socket:///run/redis.sock"),
    ],
)
def test_a_setting_means_what_it_says(read, setting, value):
    assert read(setting) == value


@pytest.mark.parametrize("scheme", ["postgresql+psycopg", "postgres+asyncpg", "PostgreSQL"])
def test_a_url_that_names_a_driver_is_the_same_database(read, scheme):
    rest = "://me:p%2Fw@host:6432/lab?sslmode=require"
    assert read(f"DATABASE_URL={scheme}{rest}") == read(f"DATABASE_URL=postgresql{rest}")


@pytest.mark.parametrize(
    "setting",
    [
        "DATABASE_URL=postgresq://me:secret@host/lab",
        "DATABASE_URL=postgresql://me:secret@host",
        "DATABASE_URL=postgresql://me:secret/x@host/lab",
        "DATABASE_URL=postgresql://host:port/lab",
        "DATABASE_URL='postgresql://host/lab'",
        "DATABASE_URL=sqlite://lab.db",
        "DATABASE_URL=sqlite:///:memory:",
        "DATABASE_URL=sqlite:////no/such/folder/lab.db",
        "REDIS_URL=redisss://host",
        "REDIS_URL=redis:host",
        "REDIS_URL=redis://:secret#x@host/0",
        "REDIS_URL=redis://host/zero",
        "REDIS_URL=rediss://host?ssl_cert_reqs=yes",
        "EVOWEB_URL=lab.test",
        "EVOWEB_URL=https://lab.test/evoweb",
        "EVOWEB_URL=https://lab.test:https",
        "EVOWEB_HOSTS=::2",
        "EVOWEB_LOG_LEVEL=loud",
        "EVOWEB_WARM_UP=ture",
        "EVOWEB_MAX_RUNS=1.5",
        "EVOWEB_MAX_HOURS=1,000",
        "EVOWEB_MAX_HOURS=2d",
        "EVOWEB_MAX_HOURS=-1",
        "EVOWEB_MAX_HOURS=nan",
    ],
)
def test_a_mistyped_setting_is_named_and_no_password_is_shown(read, setting):
    with pytest.raises(engine.InputError) as refusal:
        read(setting)
    assert refusal.value.field == setting.partition("=")[0]
    assert "secret" not in str(refusal.value)


def test_another_projects_celery_settings_are_ignored():
    stray = ["BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND", "LOADER"]
    program = (
        "from evoweb.celery import app\n"
        "print(app.connection_for_read().port, app.connection_for_write().port, app.backend.url)"
    )
    variables = {f"CELERY_{name}": "redis://127.0.0.1:2" for name in stray}
    assert in_a_site(program, REDIS_URL="redis://127.0.0.1:1", **variables) == ["1", "1", "None"]


@pytest.mark.parametrize(
    ("certified", "query", "is_trusted"),
    [
        ("127.0.0.1", "", False),
        ("127.0.0.1", "?ssl_check_hostname=false", False),
        ("127.0.0.1", "?ssl_ca_certs={file}", True),
        ("127.0.0.2", "?ssl_ca_certs={file}", False),
        ("127.0.0.2", "?ssl_ca_certs={file}&ssl_check_hostname=false", True),
        ("127.0.0.2", "?ssl_cert_reqs=CERT_NONE", True),
    ],
)
def test_redis_over_tls_is_verified_unless_the_url_says_otherwise(
    read, tmp_path, certified, query, is_trusted
):
    from kombu import Connection
    from kombu.exceptions import OperationalError

    require(Redis.program, "redis-server")
    file = tmp_path / "self-signed.pem"
    command = [require(shutil.which("openssl"), "openssl"), "req", "-x509", "-nodes"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=redis"]
    command += ["-addext", f"subjectAltName=IP:{certified}", "-keyout", "-", "-out", "-"]
    file.write_bytes(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    redis = Redis(tmp_path, certificate=file)
    try:
        with Connection(read(f"REDIS_URL={redis.url}{query.format(file=file)}")) as connection:
            if is_trusted:
                assert connection.ensure_connection(max_retries=0).default_channel.client.ping()
            else:
                with pytest.raises(OperationalError, match="certificate verify failed"):
                    connection.ensure_connection(max_retries=0)
    finally:
        redis.stop()


TIMEOUTS = """
from django.db import connection, transaction
def show(name):
    print(connection.cursor().execute(f"SHOW {name}").fetchone()[0])
with transaction.atomic():
    show("idle_in_transaction_session_timeout")
    show("work_mem")
show("idle_in_transaction_session_timeout")
"""


@pytest.mark.parametrize(
    ("option", "shown"),
    [
        ("work_mem%3D9MB", ["30s", "9MB", "0"]),
        ("idle_in_transaction_session_timeout%3D9s", ["9s", "4MB", "9s"]),
    ],
)
def test_idle_transactions_time_out_beside_a_users_own_options(postgres, option, shown):
    url = f"{postgres.new_database()}?options=-c%20{option}"
    assert in_a_site(TIMEOUTS, DATABASE_URL=url) == shown


DROPPED_IN_EVERY_STEP = """
import os, psycopg
from django.db import connection
from engine.runner import Runner
from evoweb.commands.site import account, migrate
from evoweb.experiments import actions
from evoweb.jobs.shift import Shift
from evoweb.postgresql import base

def dropping(method):
    def call(*given):
        with psycopg.connect(os.environ["DATABASE_URL"]) as other:
            pid = connection.connection.info.backend_pid
            other.execute("SELECT pg_terminate_backend(%s, 60000)", [pid])
        return method(*given)
    return call

migrate()
base.QUIET_SECONDS = 0
Runner.advance, Runner.outcome = dropping(Runner.advance), dropping(Runner.outcome)
experiment = actions.create(account(), {"method": "ga", "generations": 1})
Shift().work()
print(experiment.status)
"""


def test_a_step_is_stored_though_its_connection_was_dropped_meanwhile(postgres):
    assert in_a_site(DROPPED_IN_EVERY_STEP, DATABASE_URL=postgres.new_database()) == ["finished"]


def test_an_option_that_postgresql_does_not_know_is_one_message(postgres):
    variables = os.environ | {"DATABASE_URL": f"{postgres.new_database()}?schema=public"}
    printed = subprocess.run([*MANAGE, "link"], env=variables, capture_output=True, text=True)
    assert (printed.returncode, printed.stderr.count("\n")) == (2, 1)
    assert "DATABASE_URL" in printed.stderr and "schema" in printed.stderr


@pytest.fixture
def pooled_url(postgres):
    """Transaction pooling, which breaks all that session pooling does, and more."""
    require(PgBouncer.program, "pgbouncer")
    pooler = PgBouncer(postgres, "transaction")
    yield pooler.url
    pooler.stop()


def test_a_site_works_through_pgbouncer(pooled_url, start_server, tmp_path):
    site = start_server(DATABASE_URL=pooled_url)
    made = site.post("/api/experiments", {"spec": SMALL, "replicates": 8})
    path = f"/api/experiments/{made['id']}"
    wait_until(lambda: site.get(path)["status"] == "finished", "the runs")
    site.post(f"{path}/extend", {"more": 2})
    wait_until(lambda: site.get(path)["status"] == "finished", "the longer runs")
    first = site.get(path)["runs"][0]
    assert first["summary"] == engine.run(first["spec"]).summary
    site.command("backup", str(tmp_path / "site.backup"))
    streaming = "from evoweb.experiments.models import Run; print(len([*Run.objects.iterator(1)]))"
    assert in_a_site(TIMEOUTS + streaming, DATABASE_URL=pooled_url) == ["30s", "4MB", "0", "8"]
    assert "Traceback" not in site.log.read_text()


def test_a_site_serves_two_addresses_on_one_port(start_server):
    site = start_server(workers=0, flags=["--host", "127.0.0.1,127.0.0.2"])
    with site.opener.open(site.url.replace("127.0.0.1", "127.0.0.2") + "/healthz") as reply:
        assert json.load(reply) == site.get("/healthz")
    assert site.interrupt() == 0


def test_a_name_with_two_addresses_is_served_on_both(monkeypatch):
    both = ["127.0.0.1", "127.0.0.2"]
    found = [entry for ip in both for entry in socket.getaddrinfo(ip, 0, type=socket.SOCK_STREAM)]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found * 2)
    first, second = up.listen(["lab"], 0)
    with closing(first), closing(second):
        assert [first.getsockname(), second.getsockname()] == [
            (ip, first.getsockname()[1]) for ip in both
        ]
