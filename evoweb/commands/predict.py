"""evoweb predict"""

import signal
import sys
from pathlib import Path
from typing import Any

from engine.data.flags import reading_options
from engine.models import load_model
from evoweb.predictions.scoring import score


def main(model: Path, file: Path, with_columns: bool, **flags: Any) -> None:
    scored = score(load_model(model), file, reading_options(flags))
    for notice in scored.notices:
        print(notice, file=sys.stderr)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` ends it without a traceback
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as out:
        out.writelines(scored.csv_pieces(with_columns))
