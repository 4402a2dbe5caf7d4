"""evoweb classics"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from engine.errors import InputError
from engine.settings import suggest
from evoweb.commands.terminal import check_writable, progress_bar, writing
from evoweb.presets import CLASSICS, markdown
from evoweb.presets.rerun import rerun


def main(names: list[str], seed: int, workers: int | None, out: Path | None) -> None:
    for name in names:
        if name not in CLASSICS:
            raise InputError(f"{name!r} is not a classic. {suggest(name, CLASSICS)}")
    introduction = _introduction(out) if out else ""
    findings = {}
    with ProcessPoolExecutor(workers) as pool:
        for name in dict.fromkeys(names or CLASSICS):
            with progress_bar() as show:
                findings[name] = rerun(CLASSICS[name], seed, pool, show)
            print(f"{name}: {findings[name].verdict}. {findings[name].note}", file=sys.stderr)
    text = introduction + markdown.results(findings, seed)
    if out:
        with writing(out):
            out.write_text(text, encoding="utf-8")
    else:
        print(text, end="")


def _introduction(out: Path) -> str:
    """What the file holds above its results. One that cannot be written is refused at once."""
    check_writable(out)
    if not out.is_file():
        return ""
    try:
        above = out.read_text(encoding="utf-8").partition(f"{markdown.HEADING}\n")[0].rstrip()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot add the results to {out}: {error}", "--out") from None
    return f"{above}\n\n" if above else ""
