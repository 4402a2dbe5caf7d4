"""What large pages cost the server, in CPU time and queries. Part of benchmarks.site."""

import re
import statistics
import time
from collections.abc import Callable

from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from evoweb.experiments.models import Experiment, Run
from tests.site.crowds import copy_experiment, copy_runs


def large_pages(single_id: str, long_id: str, batch_id: str, size: Callable[[int], int]) -> None:
    single, long, batch = (Experiment.objects.get(pk=pk) for pk in (single_id, long_id, batch_id))
    copy_experiment(single, size(10_000))
    copy_runs(batch, size(250))
    client, run = Client(HTTP_HOST="localhost"), long.runs.get()
    client.force_login(single.owner)
    print("CPU ms when first asked, and once warm (target 200); queries once warm")

    def measure(name: str, path: str, before: Callable[[], object] = lambda: None) -> str:
        times = []
        for _ in range(6):
            before()
            with CaptureQueriesContext(connection) as queries:
                began = time.process_time()
                reply = client.get(path)
                times.append(1000 * (time.process_time() - began))
            assert reply.status_code == 200, (path, reply.status_code)
        print(f"  {name:58}{times[0]:7.0f}{statistics.median(times[1:]):7.0f}{len(queries):5}")
        return reply.text

    listed = f"{size(10_000):,} experiments"
    measure(f"{listed}: first page", "/")
    measure(f"{listed}: last page", "/?page=100000")
    measure(f"{listed}: search", "/?q=copy+77")
    page = measure(f"{run.step:,} generations: page", long.get_absolute_url())

    def change_a_run() -> None:
        changed = [run.pk, batch.runs.first().pk]
        Run.objects.filter(pk__in=changed).update(revision=F("revision") + 1)

    for tab, panel in re.findall(r'data-panel="(\w+)"(.*?)</section>', page, re.DOTALL):
        path = f"/runs/{run.pk}/figures?{charts(panel)}"
        measure(f"{run.step:,} generations: {tab} charts, drawn afresh", path, change_a_run)

    compared = f"comparison of {batch.runs.count():,} runs"
    page = measure(f"{compared}: page", batch.get_absolute_url())
    figures = f"/compare/figures?experiment={batch.pk}&{charts(page)}"
    measure(f"{compared}: all charts", figures)
    measure(f"{compared}: page, after a run changed", batch.get_absolute_url(), change_a_run)
    measure(f"{compared}: all charts, after a run changed", figures, change_a_run)


def charts(page: str) -> str:
    return "&".join(f"chart={name}" for name in re.findall(r'data-chart="(\w+)"', page))
