"""Starting one of this package's modules as a process of its own."""

import os
import subprocess
import sys
from typing import Any


def start_module(module: str, *words: str, **streams: Any) -> subprocess.Popen[bytes]:
    """It imports from where this process does, and so not from the current folder."""
    path = filter(None, sys.path)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    command = [sys.executable, "-P", "-m", module, *words]
    return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, **streams)
