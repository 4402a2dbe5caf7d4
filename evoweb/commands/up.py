"""evoweb up"""

import fcntl
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import waitress
from django.conf import settings
from django.urls import get_resolver

from engine.data.limits import MAX_BYTES
from engine.errors import InputError
from evoweb.accounts.models import SignInLink
from evoweb.celery import app
from evoweb.commands.site import ADDRESS_FILE, account, migrate
from evoweb.experiments.deleting import finish_deletions
from evoweb.jobs.chores import repeat, stop_signals
from evoweb.jobs.crew import Crew
from evoweb.jobs.models import Site
from evoweb.jobs.warmup import WarmUp, load_kernels, run_and_draw
from evoweb.scratch import remove_leftovers
from evoweb.sqlite import upkeep
from evoweb.versions import build
from evoweb.wsgi import application

MOST_DEFAULT_WORKERS = 4
DELETING_SECONDS = 2.0  # between looks for a deletion that was interrupted, or had to wait
EVERY_ADDRESS = ("0.0.0.0", "::", "*")


def main(port: int, host: str, workers: int | None) -> None:
    for number in stop_signals():
        signal.signal(number, signal.default_int_handler)
    with only_site_in_this_folder():
        hosts = [name.strip("[]") for name in host.replace(",", " ").split()] or ["127.0.0.1"]
        sockets = listen(hosts, port)
        server = http_server(sockets)
        remove_leftovers()
        remove_leftovers(settings.HOME)
        migrate()
        Site.objects.update_or_create(pk=1, defaults={"version": build()})
        check_broker()
        if workers is None:
            workers = min(os.cpu_count() or 1, MOST_DEFAULT_WORKERS)
        crew = Crew(workers)  # they start up meanwhile, and end by themselves if this fails
        repeat(lambda: upkeep.tidy(shrink=True), upkeep.SECONDS)
        repeat(finish_deletions, DELETING_SECONDS)
        _ = get_resolver().url_patterns  # imports the pages now, not in the first request
        warm_up = WarmUp(partial(load_kernels, run_and_draw))
        try:
            announce(hosts, sockets[0].getsockname()[1], workers)
            server.run()  # returns on Ctrl-C
        finally:
            for number in stop_signals():
                signal.signal(number, signal.SIG_IGN)
            warm_up.stop()
            crew.stop()
    print("Stopped. Unfinished runs go on at the next start.")


@contextmanager
def only_site_in_this_folder() -> Iterator[None]:
    with (settings.HOME / "up.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"A site is already running on {settings.HOME}. `evoweb link` prints a link to it."
            ) from None
        yield


def listen(hosts: list[str], port: int) -> list[socket.socket]:
    """On every address of every host, all with one port."""
    sockets = []
    try:
        for family, address in dict.fromkeys(pair for host in hosts for pair in addresses(host)):
            sockets.append(socket.create_server((address, port), family=family))
            port = sockets[0].getsockname()[1]  # 0 asks for any free one
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {', '.join(hosts)}, port {port} ({error}). "
            "Choose another --port or --host."
        ) from None
    return sockets


def addresses(host: str) -> list[tuple[socket.AddressFamily, str]]:
    # Many containers list ::1 for localhost, but have no IPv6.
    name = {"localhost": "127.0.0.1", "*": None}.get(host, host)
    found = socket.getaddrinfo(name, 0, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    return [(family, str(address[0])) for family, _, _, _, address in found]


def http_server(sockets: list[socket.socket]) -> Any:
    behind_proxy = {
        "url_scheme": "https" if settings.BEHIND_TLS else "http",
        "trusted_proxy": "*",
        "trusted_proxy_headers": "x-forwarded-for",  # sign-in is throttled by address
    }
    return waitress.create_server(
        application,
        sockets=sockets,
        threads=16,
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=MAX_BYTES + 16 * 2**20,
        ident="evoweb",
        **(behind_proxy if settings.PUBLIC_URL else {}),
    )


def check_broker() -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except Exception as error:  # each transport has errors of its own
        raise InputError(f"Cannot reach the broker. Check REDIS_URL. {error}") from None


def announce(hosts: list[str], port: int, workers: int) -> None:
    names = [name_in_url(host) for host in hosts]
    settings.ALLOWED_HOSTS.extend(names)
    is_named = os.environ.get("EVOWEB_HOSTS") or settings.PUBLIC_URL
    if any(host in EVERY_ADDRESS for host in hosts) and not is_named:
        print(f"To reach the site by any name but {names[0]}, list that name in EVOWEB_HOSTS.")
    address = settings.PUBLIC_URL or f"http://{names[0]}:{port}"
    ADDRESS_FILE.write_text(address)
    print(
        f"evoweb is running with {workers} worker{'' if workers == 1 else 's'}. "
        f"Its data is in {settings.HOME}.\n"
        "Sign in with this link. It works once, and `evoweb link` prints another.\n\n"
        f"    {address}{SignInLink.issue(account())}\n\n"
        "Ctrl-C stops everything and loses nothing.",
        flush=True,
    )


def name_in_url(host: str) -> str:
    if host in EVERY_ADDRESS:
        return "[::1]" if host == "::" else "127.0.0.1"
    return f"[{host}]" if ":" in host else host
