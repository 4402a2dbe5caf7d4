"""The versions of the code on which a run's numbers depend."""

import platform
from functools import cache
from importlib.metadata import version

VERSION = "0.1.0"


@cache
def code_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ["numpy", "numba", "scipy", "scikit-learn"]}
    return {"evoweb": VERSION, "python": platform.python_version(), **libraries}
