"""evoweb run"""

import csv
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import engine
from engine.data.flags import reading_options
from engine.errors import InputError
from engine.records import json_safe, pack
from engine.result import Result
from evoweb.commands.terminal import progress_bar, read_spec

MODEL_FILE, NETLIST_FILE = "model.evoweb", "circuit.cir"
SAVED_FILES = ["summary.json", "spec.json", "history.csv", MODEL_FILE, NETLIST_FILE]


def main(
    spec: Path,
    data: Path | None,
    target: str | None,
    test: Path | None,
    out: Path | None,
    **flags: Any,
) -> None:
    raw = read_spec(spec)
    if data is None and (target or test):
        raise InputError("--target and --test describe a table. Give that with --data.")
    table = data and engine.read_table(data, target, test=test, **reading_options(flags))
    for notice in table.notices if table else []:
        print(notice, file=sys.stderr)
    if out:
        prepare(out, inputs=[path for path in (spec, data, test) if path])
    with progress_bar() as show:
        result = engine.run(raw, table, on_progress=show)
    print(json.dumps(result.summary, indent=2), flush=True)
    if out:
        save(result, out)


def prepare(out: Path, inputs: list[Path]) -> None:
    """Find out before the run, not after it, that its results cannot be saved."""
    for path in inputs:
        if any((out / name).resolve() == path.resolve() for name in SAVED_FILES):
            raise InputError(
                f"saving there would overwrite {path}. Choose another folder.", "--out"
            )
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"cannot write in {out}: {error.strerror}.", "--out") from None


def save(result: Result, out: Path) -> None:
    (out / "summary.json").write_text(json.dumps(result.summary, indent=2) + "\n")
    (out / "spec.json").write_text(json.dumps(result.repeatable_spec, indent=2) + "\n")
    with (out / "history.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(result.history)
        writer.writerows(zip(*map(json_safe, result.history.values()), strict=True))
    if "spice" in result.report.get("exports", ()):
        (out / NETLIST_FILE).write_text(result.export("spice"))
    if result.model_record:
        (out / MODEL_FILE).write_bytes(pack(result.model_record))
    else:
        (out / MODEL_FILE).unlink(missing_ok=True)  # an earlier run's would pass for this one's
