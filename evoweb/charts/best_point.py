"""The answer to a minimised or maximised formula, in the user's own terms."""

from typing import Any

from evoweb.charts.drawing import number

MOST_VARIABLES = 5


def best_point(summary: dict[str, Any]) -> str:
    """Such as "a = 1.5, b = -2 gives 3". Empty for a run on any other problem."""
    point, value = summary.get("variables"), summary.get("best_value")
    if not isinstance(point, dict) or value is None:
        return ""
    named = [f"{name} = {number(x)}" for name, x in point.items()]
    if len(named) > MOST_VARIABLES:
        named[MOST_VARIABLES - 1 :] = [f"… ({len(named)} variables)"]
    return f"{', '.join(named)} gives {number(value)}"
