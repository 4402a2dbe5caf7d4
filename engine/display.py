"""How a result shows itself at a prompt and in a notebook."""

import base64
import html
from typing import Any

import numpy as np

from engine.runner import History
from engine.wording import readable

MAX_CHARACTERS = 600  # of one value
CURVES = ("best_value", "best_fitness", "test_error", "train_error")  # the first that it has
WIDTH, HEIGHT = 320, 60


def as_text(heading: str, summary: dict[str, Any]) -> str:
    return "\n  ".join([heading, *(f"{key}: {text}" for key, text in _facts(summary))])


def as_html(heading: str, summary: dict[str, Any], history: History) -> str:
    rows = [(key, html.escape(text)) for key, text in _facts(summary)]
    drawn = (name for name in CURVES if np.isfinite(history.get(name, [])).sum() > 1)
    if name := next(drawn, None):
        rows.insert(0, (f"history[{name!r}]", _sparkline(history[name])))
    look = "text-align: left; white-space: pre-wrap; overflow-wrap: anywhere"
    body = "".join(f'<tr><th>{key}</th><td style="{look}">{cell}</td></tr>' for key, cell in rows)
    hint = "For its charts, see <code>evoweb.charts.available(result)</code>."
    return f"<p><b>{html.escape(heading)}</b></p><table>{body}</table><p>{hint}</p>"


def _facts(summary: dict[str, Any]) -> list[tuple[str, str]]:
    texts = {key: _text(value) for key, value in summary.items() if value not in (None, "")}
    return [
        (key, text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}…")
        for key, text in texts.items()
    ]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value[:MAX_CHARACTERS]))}]"
    if isinstance(value, dict):
        return ", ".join(f"{key} = {_text(part)}" for key, part in value.items())
    return readable(value) if isinstance(value, float) else str(value)


def _sparkline(column: np.ndarray) -> str:
    values = column[np.isfinite(column)]
    x = np.linspace(0, WIDTH, min(len(values), WIDTH))
    shown = values[np.linspace(0, len(values) - 1, len(x)).astype(int)]
    y = 1 + (HEIGHT - 2) * (shown.max() - shown) / (np.ptp(shown) or 1)
    points = " ".join(f"{across:.1f},{down:.1f}" for across, down in zip(x, y, strict=True))
    line = f'<polyline points="{points}" fill="none" stroke="#1a80c4" stroke-width="1.5"/>'
    ends = f"From {values[0]:.6g} to {values[-1]:.6g}"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}">{line}</svg>'
    # As an image, since Jupyter strips inline SVG from a notebook that it does not trust.
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<img alt="" src="{source}"><br>{ends}'
