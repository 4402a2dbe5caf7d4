"""Short names for schemas, which can be thousands of symbols long. Loci count from 1."""

import re

from engine.errors import InputError
from engine.result import Result
from evoweb.charts.drawing import shortened, shortened_apart

MAX_WHOLE = 12
_PLACED = re.compile(r"(.+?) at (?:locus |loci )?(\d{1,9}(?: ?, ?\d{1,9})*)", re.IGNORECASE)


def followed_schemas(result: Result) -> dict[str, str]:
    """Each schema that the history has, and its name."""
    prefix = "schema_count["
    schemas = [name[len(prefix) : -1] for name in result.history if name.startswith(prefix)]
    labeller = getattr(result.settings, "schema_labels", None)
    in_words = labeller(result.report) if labeller else {}
    texts = [in_words.get(schema, schema) for schema in schemas]
    named = zip(schemas, texts, shortened_apart(texts), strict=True)
    return {schema: short if text.strip("01*") else name_of(text) for schema, text, short in named}


def name_of(schema: str) -> str:
    """A pattern of another kind, such as a subtree, is only cut short."""
    core = schema.strip("*")
    if len(schema) <= MAX_WHOLE or not core or core.strip("01*"):
        return shortened(schema)
    defined = list(re.finditer("[01]", schema))
    if len(core) > MAX_WHOLE and len(defined) <= 5:
        loci = ", ".join(str(bit.end()) for bit in defined)
        return f"{', '.join(bit[0] for bit in defined)} at loci {loci}"
    return f"{shortened(core)} at locus {defined[0].end()}"


def written_out(text: str, length: int) -> str:
    """The whole schema for "1*1 at 5" or "1, 0 at 1, 64". Any other text only loses its spaces."""
    placed = _PLACED.fullmatch(" ".join(text.split()))
    if not placed:
        return "".join(text.split())
    stretches, loci = placed[1].replace(" ", "").split(","), placed[2].split(",")
    if len(stretches) != len(loci):
        raise InputError("give one locus for each stretch, as in 1, 0 at 1, 5.", "schema")
    symbols: dict[int, str] = {}
    for stretch, first in zip(stretches, map(int, loci), strict=True):
        if not 1 <= first <= length - len(stretch) + 1:
            raise InputError(f"it does not fit there: the loci run from 1 to {length}.", "schema")
        for locus, symbol in enumerate(stretch, first):
            if symbols.setdefault(locus, symbol) != symbol:
                raise InputError(f"it gives two symbols for locus {locus}.", "schema")
    return "".join(symbols.get(locus, "*") for locus in range(1, length + 1))
