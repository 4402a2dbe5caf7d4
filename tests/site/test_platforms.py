"""What `make run` says before it installs anything."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evoweb.platforms import objection
from tests.site.conftest import require

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("platform", "needed"),
    [
        (((3, 11), "Linux", "aarch64", "2.28"), ""),
        (((3, 15), "Darwin", "arm64", "26.1.2"), ""),
        (((3, 10), "Linux", "x86_64", "2.36"), "Python 3.11 to 3.15"),
        (((3, 16), "Darwin", "arm64", "15.0"), "Python 3.11 to 3.15"),
        (((3, 9), "Darwin", "x86_64", "15.0"), "Apple silicon"),
        (((3, 12), "Darwin", "arm64", "11.7"), "macOS 12"),
        (((3, 12), "Linux", "x86_64", ""), "glibc"),
        (((3, 12), "Linux", "x86_64", "2.5"), "glibc"),
        (((3, 12), "Windows", "AMD64", ""), "WSL"),
    ],
)
def test_what_has_no_wheels_is_named(platform, needed):
    assert needed in objection(*platform) and bool(needed) == bool(objection(*platform))


def test_make_objects_in_one_line_before_it_makes_anything(tmp_path):
    for name in ["pyproject.toml", "requirements.txt", "Makefile"]:
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "evoweb").mkdir()
    script = (ROOT / "evoweb/platforms.py").read_text().replace("sys.version_info[:2]", "(3, 9)")
    (tmp_path / "evoweb/platforms.py").write_text(script)
    command = [require(shutil.which("make"), "make"), "--silent", "run", f"PYTHON={sys.executable}"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (printed.returncode, printed.stdout, printed.stderr.count("\n")) == (2, "", 1)
    assert "needs Python 3.11 to 3.15" in printed.stderr
    assert not (tmp_path / ".venv").exists()
