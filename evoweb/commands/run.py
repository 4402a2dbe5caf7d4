"""evoweb run"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

import engine
from engine.data.flags import reading_options
from engine.errors import InputError
from engine.records import json_safe, pack
from engine.result import Result
from evoweb.commands.terminal import check_writable, progress_bar, read_spec, writing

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
    for notice in table.test.notices if table and table.test else []:
        print(f"Test table: {notice}", file=sys.stderr)
    if out:
        prepare(out, inputs=[path for path in (spec, data, test) if path])
    with progress_bar() as show:
        result = engine.run(raw, table, on_progress=show)
    try:
        if out:
            with writing(out):
                save(result, out)
    finally:  # if either fails, the other still has the result
        print(json.dumps(result.summary, indent=2), flush=True)


def prepare(out: Path, inputs: list[Path]) -> None:
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    for saved in (out / name for name in SAVED_FILES):
        check_writable(saved)
        if saved.exists() and any(map(saved.samefile, inputs)):
            reason = f"saving there would overwrite {saved}. Choose another folder."
            raise InputError(reason, "--out")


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
