"""What a process tells `gt-aot record`, through a folder that all nodes share.

Each fact is one line of JSON, written at once, so a run that is killed still counts.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

FOLDER = Path(os.environ.get("GT_AOT_RECORDING", ""))

_noted: set[str] = set()


def process_name() -> str:
    return f"{os.uname().nodename}-{os.getpid()}"


def note(**fact: object) -> None:
    line = json.dumps(fact) + "\n"
    if line not in _noted:
        _noted.add(line)
        with (FOLDER / f"{process_name()}.facts").open("a") as file:
            file.write(line)


def note_stencil(name: str, *, is_needed: bool, **more: object) -> None:
    """`is_needed` says that a JIT would compile it now. Note all that its build needs first."""
    note(environment={key: x for key, x in sorted(os.environ.items()) if key.endswith("PRECISION")})
    note(stencil=name, is_needed=is_needed, **more)
