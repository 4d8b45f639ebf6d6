"""Under `gt-aot record --compile`, a model waits for that process to build each stencil."""

from __future__ import annotations

import importlib
import itertools
import json
import os
import sys
import sysconfig
import time
from typing import Any

from ..python import active
from . import facts

_POLL_SECONDS = 0.005

_requests = itertools.count()


def start() -> None:
    active.build_on_demand(_packages_with)


def _packages_with(frontend: str, definition: Any) -> list[str]:
    builder = json.loads((facts.FOLDER / "builder.json").read_text())
    if builder["python"] != (own := sysconfig.get_config_var("SOABI")):
        raise RuntimeError(
            f"`gt-aot record --compile` builds for {builder['python']}, and the model runs in "
            f"{own}. Install gt-aot beside that version of Python, or record without --compile"
        )
    name = importlib.import_module(f"{__package__}.watch_{frontend}").name_of(definition)
    if name is None:
        raise RuntimeError(
            "this stencil has no name under which a build could import it. The warning that "
            "`gt-aot record` prints says how to give it one"
        )
    request = f"{facts.process_name()}-{next(_requests)}.answer"
    facts.note(request=request, name=name)
    # By a listing, since a network file system remembers for a while that a file was absent.
    while request not in os.listdir(facts.FOLDER):  # noqa: PTH208
        if builder["node"] == os.uname().nodename and not os.path.exists(f"/proc/{builder['id']}"):  # noqa: PTH110
            raise RuntimeError(f"`gt-aot record --compile` ended before it had built {name}")
        time.sleep(_POLL_SECONDS)
    answer = json.loads((facts.FOLDER / request).read_text())
    (facts.FOLDER / request).unlink()
    if "error" in answer:
        raise RuntimeError(answer["error"])
    if (builds := str(facts.FOLDER / "builds")) not in sys.path:
        sys.path.append(builds)
    sys.path_importer_cache.pop(builds, None)
    return list(answer["packages"])
