"""From posted inputs to a spec that holds only what the user set.

Text that is not what its field needs stays text, so that `parse_spec` names the fault and the
form can show it again as typed.
"""

import json
from collections.abc import Mapping
from typing import Any

from engine.settings import Settings
from engine.text import read_json
from evoweb.experiments.spec_form.shapes import Shape, shapes_of
from evoweb.typed_numbers import read_number

Posted = Mapping[str, Any]

UNSET: Any = object()  # differs from None, which is a value that a user can choose
MAX_ITEMS = 100


def read_settings(settings: type[Settings], posted: Posted, prefix: str = "") -> dict[str, Any]:
    values = {key: _read(shape, posted, prefix + key) for key, shape in shapes_of(settings).items()}
    return {key: value for key, value in values.items() if value is not UNSET}


def _read(shape: Shape, posted: Posted, key: str) -> Any:
    if posted.get(f"{key}:none"):
        return shape.nothing
    if shape.kind == "group":
        return _group(shape, posted, key)
    if shape.kind == "groups":
        return _groups(shape, posted, key)
    text = posted.get(key, "").replace("\r\n", "\n")
    if not text.strip():
        return UNSET
    if shape.kind == "words":
        return text.replace(",", " ").split()
    if shape.kind == "lines":
        return [_scalar(shape, line.strip()) for line in text.splitlines() if line.strip()]
    return _scalar(shape, text)


def _scalar(shape: Shape, text: str) -> Any:
    if shape.kind == "select":
        return {str(option): option for option in (*shape.options, None)}.get(text, text)
    if shape.kind == "json":
        try:
            return read_json(text)
        except (ValueError, RecursionError):
            return text
    number = None if shape.scalar is str else read_number(text, is_whole=shape.scalar is int)
    return text if number is None else number


def _group(shape: Shape, posted: Posted, key: str) -> Any:
    chosen, shown = posted.get(f"{key}.name", ""), posted.get(f"{key}:shown", "")
    name = chosen or shown
    if shape.nullable and chosen == "None":
        return None
    if shape.fixed:
        values = read_settings(shape.fixed, posted, f"{key}.")
        return values if values or (shape.nullable and chosen) else UNSET
    if name not in shape.names():  # it belongs to the method that was shown before
        return UNSET
    # Inputs that were typed for another option mean something else here, such as a rate.
    values = read_settings(shape.settings(name), posted, f"{key}.") if shown in ("", name) else {}
    return {"name": name, **values} if chosen or values else UNSET


def _groups(shape: Shape, posted: Posted, key: str) -> Any:
    if f"{key}:default" not in posted:
        return UNSET
    places = [f"{key}.{index}" for index in range(MAX_ITEMS) if f"{key}.{index}:shown" in posted]
    edit = posted.get("edit")
    items = [_group(shape, posted, place) for place in places if edit != f"remove {place}"]
    items = [{} if item is UNSET else item for item in items]
    if edit == f"add {key}":
        items.append({"name": shape.names()[0]} if shape.choice else {})
    return UNSET if fingerprint(items) == posted[f"{key}:default"] else items


def fingerprint(items: list[Any]) -> str:
    """A list is shown with its default items filled in; this tells whether they were changed."""
    return json.dumps(items, sort_keys=True)
