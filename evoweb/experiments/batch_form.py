"""The New page's replicates and sweeps, between the text of their inputs and a sweep."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from engine.errors import InputError
from engine.spec import METHODS, naming_the_field
from engine.text import read_json
from evoweb.experiments.arms import Sweep
from evoweb.experiments.definitions import Definition, Keys
from evoweb.experiments.keys import TABLE_KEY
from evoweb.experiments.spec_form.layout import Control
from evoweb.typed_numbers import read_count

MAX_ROWS = 50
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_RANGE = re.compile(
    rf"(?:from )?{_NUMBER} ?(?:to|\.\.) ?{_NUMBER}"
    r"(?:,? in (\d{1,9})(?P<early> log)?(?: steps?)?)?"
    r"(?P<late>,? log)?",
    re.IGNORECASE,
)
_TIGHT_COMMA = re.compile(r"\d,\d")
_OTHER_SEPARATOR = re.compile(r",\s|;|\d\s+\d|,0\d|\sto\s")
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2}[. ]000(?!\d)")  # would be read as 1, or as 1 and 0


@dataclass
class BatchInputs:
    """As typed."""

    replicates: str = ""
    sample: str = ""
    rows: list[tuple[str, str]] = field(default_factory=lambda: [("", "")])  # key and values
    tables: list[str] = field(default_factory=list)  # ids of more tables to run on
    baseline: bool = False
    per_arm: str = ""  # as JSON; only a clone brings any

    @classmethod
    def from_inputs(cls, inputs: Any) -> "BatchInputs":
        edit = inputs.get("edit")
        rows = [
            (inputs[f"sweep.{row}.key"].strip(), inputs.get(f"sweep.{row}.values", ""))
            for row in range(MAX_ROWS)
            if f"sweep.{row}.key" in inputs and edit != f"remove sweep.{row}"
        ]
        rows += [("", "")] * (edit == "add sweep" or not rows)
        counts = inputs.get("replicates", ""), inputs.get("sample", "")
        return cls(
            *counts, rows, inputs.getlist("tables"), "baseline" in inputs, inputs.get("per_arm", "")
        )

    @classmethod
    def showing(cls, definition: Definition) -> "BatchInputs":
        sweep, replicates = definition.sweep, definition.replicates
        rows = [(key, values_as_text(values)) for key, values in sweep.items() if key != TABLE_KEY]
        counts = str(replicates) * (replicates > 1), str(definition.sample or "")
        per_arm = json.dumps(definition.per_arm) if definition.per_arm else ""
        tables = sweep.get(TABLE_KEY, [])[1:]
        return cls(*counts, rows or [("", "")], tables, definition.baseline, per_arm)

    def request(self, table: str | None) -> dict[str, Any]:
        """All of a definition but its spec, for an experiment on this table."""
        more = [pk for pk in self.tables if pk != table]
        sweep: Sweep = {TABLE_KEY: [table, *more]} if table and more else {}
        for key, text in self.rows:
            if key in sweep:
                raise InputError(f"{key[:60]} is swept twice.", "sweep")
            if text.strip() and not key:
                raise InputError(f"say which key is to take the values {text[:60]}.", "sweep")
            if key:
                sweep[key] = values_from_text(text, f"sweep.{key[:60]}")
        replicates = _count(self.replicates, "replicates")
        return {
            "replicates": 1 if replicates is None else replicates,
            "sample": _count(self.sample, "sample"),
            "sweep": sweep,
            "baseline": self.baseline,
            "per_arm": self._per_arm(),
        }

    def _per_arm(self) -> list[Keys]:
        with naming_the_field("per_arm"):
            return TypeAdapter(list[Keys]).validate_json(self.per_arm) if self.per_arm else []


def values_from_text(text: str, field: str) -> Any:
    """A list such as "0.01, 0.1" or "rank, tournament", or a range such as "1 to 100 in 5 log"."""
    text = text.strip().strip(",;")
    if _THOUSANDS.search(text) and '"' not in text:
        raise InputError("write thousands with no separator, as in 1000.", field)
    try:
        if text.startswith("[") or "{" in text or '"' in text:
            return read_json(f"[{text}]", parse_constant=str)
        if match := _RANGE.fullmatch(" ".join(text.split())):
            steps = {"steps": int(match[3])} if match[3] else {}
            log = {"log": True} if match["early"] or match["late"] else {}
            return {"from": _value(match[1]), "to": _value(match[2])} | steps | log
    except (ValueError, RecursionError) as error:
        raise InputError(f"brackets and quotes should make valid JSON: {error}", field) from None
    if _TIGHT_COMMA.search(text) and _OTHER_SEPARATOR.search(text):
        raise InputError("commas part the values, so write numbers as 0.5 and 1000.", field)
    pieces = [piece.strip() for piece in re.split("[,;]", text) if piece.strip()]
    if not pieces:
        raise InputError("give its values, with commas between them.", field)
    if len(pieces) == 1 and all(re.fullmatch(_NUMBER, word) for word in text.split()):
        pieces = text.split()
    return [_value(piece) for piece in pieces]


def values_as_text(values: Any) -> str:
    if isinstance(values, dict):
        steps = f" in {values['steps']} steps" if values.get("steps") else ""
        return f"{values['from']} to {values['to']}{steps}{', log' * bool(values.get('log'))}"
    if all(isinstance(v, str) and v.isidentifier() and _value(v) == v for v in values):
        return ", ".join(values)
    return json.dumps(values, ensure_ascii=False)[1:-1]


def sweepable(controls: list[Control]) -> dict[str, str]:
    """Each key that the form shows, with an example of its values."""
    return dict(_examples(controls)) | {"method": ", ".join(METHODS.paths)}


def _examples(controls: list[Control]) -> Iterator[tuple[str, str]]:
    for control in controls:
        if control.key not in (TABLE_KEY, "test_dataset") and control.kind != "groups":
            names = filter(None, (option.value or control.value for option in control.options))
            examples = [name for name in names if name != "None"] or [control.placeholder, "…"]
            if control.options or control.kind != "group":
                yield control.key, ", ".join(examples)
        yield from _examples(control.children)


def _value(text: str) -> Any:
    words = {"true": True, "false": False, "null": None}  # "none" is the name of some options
    if text.lower() in words:
        return words[text.lower()]
    if not re.fullmatch(_NUMBER, text, re.IGNORECASE) or not abs(float(text)) < 1e300:
        return text
    return int(text) if text.lstrip("+-").isdecimal() and len(text) < 30 else float(text)


def _count(text: str, field: str) -> int | None:
    return read_count(text, field) if text.strip() else None
