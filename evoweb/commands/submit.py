"""evoweb submit"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import urllib3

from engine.data.flags import FLAGS, PAIRS, reading_options
from engine.errors import InputError
from evoweb.commands.terminal import progress_bar, read_file, read_spec

POLL_SECONDS = 0.5
THROUGH_A_RESTART = urllib3.Retry(total=12, backoff_factor=0.5, backoff_max=10)


def main(
    spec: Path,
    url: str,
    data: Path | None,
    target: str | None,
    dataset: str | None,
    sweep: list[str],
    wait: bool,
    **request: Any,
) -> None:
    given = reading_options({name: request.pop(name) for name in [*FLAGS, *PAIRS]})
    options = {key: value for key, value in (given | {"target": target}).items() if value}
    if (data and dataset) or (options and not data):
        raise InputError("Give a table either as --data, with any of its flags, or as --dataset.")
    request |= {"spec": read_spec(spec), "sweep": dict(map(swept, sweep))}
    site = Site(url)
    if data:
        texts = {
            key: json.dumps(value) if key in PAIRS else value for key, value in options.items()
        }
        fields = {"file": (data.name, read_file(data))} | texts
        dataset = site.send("POST", "datasets", fields=fields)["id"]
    body = json.dumps(request | {"dataset": dataset}, default=str)  # TOML has dates
    experiment = site.send("POST", "experiments", body=body)
    if wait:
        print(f"{experiment['url']} (it goes on if you press Ctrl-C)", file=sys.stderr)
        experiment = site.wait_for(experiment["id"])
    print(json.dumps(experiment, indent=2))
    if wait and experiment["status"] != "finished":
        sys.exit(f"evoweb: not every run finished: {experiment['counts']}")


def swept(argument: str) -> tuple[str, list[Any]]:
    """Values are JSON, or else bare names, with commas between them."""
    key, equals, values = argument.partition("=")
    if not equals:
        raise InputError("write it as KEY=VALUES, such as mutation.rate=0.01,0.1.", "--sweep")
    try:
        return key, json.loads(f"[{values}]")
    except ValueError:
        return key, [name.strip() for name in values.split(",")]


class Site:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.token = os.environ.get("EVOWEB_TOKEN", "").strip()
        if not self.token.replace("-", "").replace("_", "").isalnum() or not self.token.isascii():
            raise InputError("Set EVOWEB_TOKEN to what `evoweb token` prints on the server.")

    def send(self, method: str, route: str, retries: Any = False, **content: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"}
        if "body" in content:
            headers["Content-Type"] = "application/json"
        address = f"{self.url}/api/{route}"
        try:
            reply = urllib3.request(
                method, address, headers=headers, timeout=600, retries=retries, **content
            )
        except urllib3.exceptions.HTTPError as error:
            raise InputError(f"Cannot reach {self.url}: {error}") from None
        if "json" not in reply.headers.get("Content-Type", ""):
            raise InputError(f"{address} answered {reply.status} {reply.reason}. Check --url.")
        if reply.status == 401:
            raise InputError("The server does not know the token in EVOWEB_TOKEN.")
        if reply.status >= 300:
            raise InputError(str(reply.json().get("detail", reply.reason)))
        return reply.json()

    def wait_for(self, experiment: str) -> Any:
        def state(runs: int) -> Any:
            return self.send("GET", f"experiments/{experiment}?limit={runs}", THROUGH_A_RESTART)

        with progress_bar() as show:
            while (now := state(0))["status"] in ("queued", "running", "paused"):
                show(now["progress"])
                time.sleep(POLL_SECONDS)
        return state(now["run_count"])
