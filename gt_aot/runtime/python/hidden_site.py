"""Python runs one `sitecustomize`, so ours must run the one that it hides."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys


def run_after(own_file: str) -> None:
    folder = os.path.dirname(own_file)  # noqa: PTH120  # as `sys.path` spells it
    later = sys.path[max(n for n, each in enumerate(sys.path) if each == folder) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))
