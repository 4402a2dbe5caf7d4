"""Tests get a data folder and a database of their own, and never touch a real site."""

import atexit
import gc
import os
import shutil
import sys
import tempfile
from collections import Counter
from itertools import zip_longest

import django
import django.conf
import pytest
from hypothesis import HealthCheck, settings

gc.set_threshold(20_000)  # importing and compiling make many objects, and little garbage
# Without cached bytecode, each of the many processes that tests start takes a second longer.
sys.dont_write_bytecode = False
UNWANTED = ("EVOWEB_", "DATABASE_URL", "REDIS_URL", "PYTHONDONTWRITEBYTECODE")
for variable in list(os.environ):
    if variable.startswith(UNWANTED):
        del os.environ[variable]
home = tempfile.mkdtemp(prefix="evoweb-tests-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
os.environ.update(
    DJANGO_SETTINGS_MODULE="evoweb.settings",
    EVOWEB_HOME=home,
    EVOWEB_WARM_UP="false",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)
django.setup()
# pytest-django knows only Django's own SQLite backend to need no file for each process.
django.conf.settings.DATABASES["default"].setdefault("TEST", {})["NAME"] = ":memory:"

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,  # the first example may wait for the compiler
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")

PROGRAMS = {"server", "start_server", "browser"}  # fixtures


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than there are cores, because tests often wait for a server or for a compiler."""
    return (os.cpu_count() or 1) + 2


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Long files first, so that none is left to run alone at the end.

    Those that start programs and mostly wait alternate with those that compute.
    """
    sizes = Counter(item.path for item in items)
    waiting = {item.path for item in items if PROGRAMS.intersection(item.fixturenames)}
    waiting |= {item.path for item in items if item.get_closest_marker("slow")}
    slow = sorted(waiting, key=lambda path: (sizes[path], path))  # few tests, and each is long
    others = [path for path, _ in sizes.most_common() if path not in waiting]
    order = [path for pair in zip_longest(slow, others) for path in pair]
    items.sort(key=lambda item: order.index(item.path))


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: its file is started early")


def pytest_terminal_summary(terminalreporter):
    if skipped := terminalreporter.stats.get("skipped"):
        terminalreporter.section("tests that were left out")
        for report in skipped:
            terminalreporter.line(f"{report.nodeid}\n    {report.longrepr[2]}")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is left out")
    parser.addoption("--faults", type=int, default=5, help="how many the drill inflicts")
    parser.addoption("--sequences", type=int, default=6, help="of actions on an experiment")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = 1
