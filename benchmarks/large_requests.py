"""The memory that the largest requests take, on a real `evoweb up`. It needs 8 GB, and Linux.

python -m benchmarks.large_requests
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import urllib3

from benchmarks.ensembles import generated
from tests.site.processes import Server

GA = {"method": "ga", "target_fitness": None, "seed": 1}
WIDE = GA | {"population": 10**6, "problem": {"name": "onemax", "length": 1000}, "generations": 1}
LONG = GA | {"population": 2, "problem": "royal_road", "generations": 860_000}
MANY = {"method": "bagging", "members": 5000, "problem": "iris", "seed": 1}
NEIGHBOURS = {"method": "bagging", "members": 250, "learner": "knn", "seed": 1}


def main() -> None:
    inputs, labels = generated(2000, 200)
    table = pd.DataFrame(inputs).add_prefix("x").assign(y=labels).to_csv(index=False).encode()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as site:
        dataset = site.upload("/api/datasets", table)["id"]
        (experiment, wide), (_, long), (_, many) = (run(site, spec) for spec in (WIDE, LONG, MANY))
        _, neighbours = run(site, NEIGHBOURS, dataset=dataset)
        for name, path in {
            "A chart of a million strings": f"{wide}/charts/locus_information?format=figure",
            "Their report": f"{experiment}/report",
            "Their individuals as CSV": f"{wide}/charts/individuals?format=csv",
            "A matrix of 5,000 members as CSV": f"{many}/charts/member_information?format=csv",
            "A history of 860,000 generations": f"{long}/history",
            "A model of 250 kNN members": f"{neighbours}/model",
        }.items():
            measure(site, name, path)


def run(site: Server, spec: dict[str, Any], **more: Any) -> tuple[str, str]:
    """The addresses of the experiment and of its run."""
    made = site.post("/api/experiments", {"spec": spec, **more})
    experiment = f"/api/experiments/{made['id']}"
    while (status := site.get(experiment)["status"]) in ("queued", "running"):
        time.sleep(2)
    assert status == "finished"
    return experiment, f"/api/runs/{made['runs'][0]['id']}"


def measure(site: Server, name: str, path: str) -> None:
    """Four equal requests at once."""
    for pid in [site.process.pid, *site.pids("offloading")]:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # forgets the peak so far
    before, url = peak(site.process.pid), site.url + path
    headers = {"Authorization": f"Bearer {site.token}"}

    def download(_: int) -> int:
        reply = urllib3.PoolManager().request("GET", url, headers=headers, preload_content=False)
        assert reply.status == 200, reply.read()
        return sum(map(len, reply.stream(2**20)))

    with ThreadPoolExecutor(4) as users:
        [size] = set(users.map(download, range(4)))
    added, child = peak(site.process.pid) - before, max(map(peak, site.pids("offloading")))
    print(f"{name}: {size / 2**20:.1f} MB; the site +{added} MB, its child {child} MB", flush=True)


def peak(pid: int) -> int:
    with suppress(OSError):  # an idle child has just ended
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
    return 0


if __name__ == "__main__":
    main()
