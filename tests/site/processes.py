"""Real servers for tests: the site, Redis, PostgreSQL and PgBouncer, each on a free local port."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psutil
from urllib3 import encode_multipart_formdata

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
PATIENCE = 240  # seconds; a cold compiler on a busy machine is slow
BRISK = {"EVOWEB_LEASE_SECONDS": "2", "EVOWEB_TURN_SECONDS": "0.5"}  # so that tests wait less
QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def wait_until(condition, what):
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE, f"gave up waiting for {what}"
        time.sleep(0.05 + min(waited / 20, 0.5))  # each look takes the server's time too
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`evoweb up`, in a process group of its own."""

    def __init__(self, home, workers=1, program=MANAGE, flags=(), **environment):
        self.home, self.workers, self.program, self.flags = home, workers, program, flags
        self.environment = os.environ | {"EVOWEB_HOME": str(home / "data")} | environment
        self.log = home / "server.log"
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self._token = None

    def start(self):
        command = [*self.program, "up", "--port", "0", "--workers", str(self.workers), *self.flags]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self.home,
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        printed = wait_until(self._printed_link, "the sign-in link")
        self.first_link, self.url = printed[0], printed[1]
        wait_until(lambda: self.get("/healthz")["workers"] >= self.workers, "the workers")
        return self

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        """In good order if it can be, so that its processes store what they have covered."""
        try:
            if self.process.poll() is None:
                self.interrupt()
        finally:
            self.kill()

    def _printed_link(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"(http://[\d.:]+)/accounts/sign-in/\S+(?=\n)", self.log.read_text())

    def interrupt(self):
        """Ctrl-C, as a terminal sends it."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def pids(self, word):
        """Of its own processes that have this word in their command."""
        command = ["pgrep", "-g", str(self.process.pid), "-f", word]
        return list(map(int, subprocess.run(command, capture_output=True).stdout.split()))

    def worker_pids(self):
        return self.pids("evoweb worker")

    def child_pids(self):
        """The workers' processes that compute."""
        return self.pids("evoweb.jobs.child:main")

    def oldest_child(self):
        """Of idle ones, it gets the next run."""
        pids = wait_until(self.child_pids, "a child")
        return min(pids, key=lambda pid: psutil.Process(pid).create_time())

    def command(self, *words):
        return subprocess.check_output([*MANAGE, *words], env=self.environment, text=True).strip()

    def link(self):
        return self.command("link")

    @property
    def token(self):
        self._token = self._token or self.command("token")
        return self._token

    def sign_in(self):
        """For pages. The API is asked with a token."""
        self.opener.open(self.first_link).close()
        return self

    def get(self, path):
        return json.loads(self.read(path))

    def post(self, path, body=None):
        return json.loads(self.read(path, json.dumps(body or {}).encode()))

    def delete(self, path):
        self.read(path, method="DELETE")

    def upload(self, path, content):
        return json.loads(self.read(path, *encode_multipart_formdata({"file": ("file", content)})))

    def read(self, path, data=None, content_type="application/json", method=None):
        headers = {"Authorization": f"Bearer {self.token}"} if path.startswith("/api") else {}
        headers["Content-Type"] = content_type
        with self.opener.open(Request(self.url + path, data, headers, method=method)) as reply:
            return reply.read()


class Redis:
    program = shutil.which("redis-server")

    def __init__(self, folder, certificate=None):
        """With `certificate`, a file that holds its key too, it speaks only TLS."""
        import redis

        port = free_port()
        self.url = f"{'rediss' if certificate else 'redis'}://127.0.0.1:{port}/0"
        command = [self.program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        if certificate:
            command += ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
            command += ["--tls-cert-file", certificate, "--tls-key-file", certificate]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        self.client = redis.Redis.from_url(self.url)
        wait_until(lambda: _listens(port), "Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    # Debian keeps the server's programs off the PATH.
    _folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    program = shutil.which("pg_ctl", path=os.pathsep.join([*_folders, *os.get_exec_path()]))

    def __init__(self, folder):
        self.folder, self.port, self.databases = folder, free_port(), 0
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self._control("initdb", "-o", "-U evoweb -A trust -E UTF8 --no-locale --no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F"
        self._control("start", "-l", "log", "-o", options)

    def stop(self):
        self._control("stop", "-m", "immediate")

    def new_database(self):
        import psycopg

        self.databases += 1
        server = f"postgresql://evoweb@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE site{self.databases}")
        return f"{server}/site{self.databases}"

    def _control(self, *words):
        command = [self.program, "-s", "-D", "data", *words]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True)


class PgBouncer:
    program = shutil.which("pgbouncer", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))

    def __init__(self, postgres, mode):
        """In front of a new database, and otherwise with PgBouncer's defaults."""
        port = free_port()
        self.url = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
        settings = postgres.folder / f"{mode}.ini"
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=evoweb\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {mode}\n"
            "server_round_robin = 1\n"  # or a lone client would keep one session by chance
        )
        self.process = subprocess.Popen([self.program, "-q", settings], user=postgres.user)
        wait_until(lambda: _listens(port), "PgBouncer")

    def stop(self):
        self.process.kill()
        self.process.wait()
