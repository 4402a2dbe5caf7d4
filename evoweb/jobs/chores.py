"""What the site and its workers do in the background, for as long as they live."""

import logging
import signal
import threading
import time
from collections.abc import Callable

from evoweb.operations.troubles import outlasting_the_database

RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


def repeat(chore: Callable[[], object], seconds: float) -> None:
    """In a thread of its own, so that a chore that waits for the database holds up no other."""

    def for_ever() -> None:
        while True:
            try:
                with outlasting_the_database():
                    chore()
            except Exception:  # without its chores, leases would end and SQLite's log would grow
                log.exception("A chore failed, and will be tried again")
                time.sleep(RETRY_SECONDS)
            time.sleep(seconds)

    threading.Thread(target=for_ever, daemon=True).start()


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, `kill`, and the closing of the terminal, unless that is ignored as `nohup` asks."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hang_up]
