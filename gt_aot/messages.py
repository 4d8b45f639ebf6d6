"""How the entrances show what the engine logs."""

from __future__ import annotations

import logging
import sys

log = logging.getLogger("gt_aot")


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        clear_progress_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
        print(f"{clear_progress_bar}gt-aot: {level}{record.getMessage()}", file=sys.stderr)


def show(verbosity: int) -> None:
    """Below 0 shows only warnings; above 0, also why work is done."""
    log.handlers = [_Lines()]
    log.propagate = False
    log.setLevel(
        logging.INFO if not verbosity else logging.DEBUG if verbosity > 0 else logging.WARNING
    )
