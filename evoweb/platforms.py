"""Prints why evoweb cannot be installed with this Python, if it cannot.

`make` runs this file before it installs anything, with whichever Python 3 it finds. The limits are
those of numba's wheels: without one, pip would try to build LLVM's bindings.
"""

import platform
import sys

OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 15)
MACHINES = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",)}


def objection(python: tuple, system: str, machine: str, release: str) -> str:
    """`release` is the version of macOS, or of glibc on Linux."""
    if machine not in MACHINES.get(system, ()):
        if system == "Darwin":
            return "On a Mac, evoweb needs Apple silicon and a Python made for it. Or use Docker"
        return "evoweb needs Linux or WSL on x86-64 or ARM64, or a Mac with Apple silicon"
    version = tuple(int(part) for part in release.split(".")[:2] if part.isdigit())
    if system == "Darwin" and version < (12,):
        return "evoweb needs macOS 12 or newer"
    if system == "Linux" and version < (2, 28):
        return "evoweb needs glibc 2.28 or newer, which Alpine and CentOS 7 lack. Or use Docker"
    if not OLDEST_PYTHON <= python <= NEWEST_PYTHON:
        return "evoweb needs Python 3.11 to 3.15. Name one, as in: make run PYTHON=python3.12"
    return ""


if __name__ == "__main__":
    library, library_version = platform.libc_ver()
    release = platform.mac_ver()[0] or (library_version if library == "glibc" else "")
    print(objection(sys.version_info[:2], platform.system(), platform.machine(), release))
