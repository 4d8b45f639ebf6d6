"""Activates a package as Python starts. It is installed as `startup/sitecustomize.py`, and
`python -m <package>.aot --run` puts that folder on PYTHONPATH.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import json
import os
import sys
from types import ModuleType

_FOLDER = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120


def _activate(package: str, missing: str) -> None:
    """Through a stand-in for the package, since importing that would import the model."""
    runtime = ModuleType(f"_gt_aot_runtime_of_{package.replace('.', '_')}")
    runtime.__path__ = [os.path.dirname(_FOLDER)]  # noqa: PTH120
    sys.modules[runtime.__name__] = runtime
    importlib.import_module(f"{runtime.__name__}.active").add(package, missing)


def _run_the_hidden_sitecustomize() -> None:
    later = sys.path[max(n for n, each in enumerate(sys.path) if each == _FOLDER) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if _wanted := json.loads(os.environ.get("GT_AOT_ACTIVATING", "{}")).get(_FOLDER):
    _activate(*_wanted)
_run_the_hidden_sitecustomize()
