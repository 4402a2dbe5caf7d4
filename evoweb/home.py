"""The data folder, which only its owner can read."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    home = Path(os.environ.get("EVOWEB_HOME") or user_data_path("evoweb")).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that has other uses, or another owner, keeps its mode: the files guard themselves.
    if home.stat().st_uid == os.getuid() and not any(home.iterdir()):
        home.chmod(0o700)
    return home


def private_file(path: Path) -> Path:
    # Never opened once it exists: closing any descriptor drops this process's SQLite locks.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    return path


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # Linked into place whole, so that processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(50), file=draft, flush=True)
            os.link(draft.name, path)
    return path.read_text().strip()
