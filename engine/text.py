"""Characters that a Python string can hold but text cannot.

PostgreSQL refuses NUL, and half of a surrogate pair, which JSON can spell, has no UTF-8 form.
"""

import json
import re
from typing import Any

from engine.errors import InputError

NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def read_json(source: str | bytes, **options: Any) -> Any:
    document = json.loads(source, **options)
    check_text(document)
    return document


def check_text(document: Any, field: str = "") -> None:
    """Refuse them in any key or string of nested dicts and lists, and say where."""
    pending = [(document, field)]
    while pending:
        value, path = pending.pop()
        if isinstance(value, str):
            _refuse(value, path)
        elif isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(key, str):
                    _refuse(key, path)
                if isinstance(item, str | dict | list):
                    pending.append((item, f"{path}.{key}".lstrip(".")[:200]))


def _refuse(text: str, field: str) -> None:
    if found := NOT_TEXT.search(text):
        raise InputError(f"{text[:20]!r} holds U+{ord(found[0]):04X}, which is not text.", field)
