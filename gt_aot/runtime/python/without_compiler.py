"""Lets `gt4py.cartesian` be imported on a node with no compiler. It asks one for its version."""

from __future__ import annotations

import os
import shlex
import sys
from types import ModuleType
from typing import Any


def install(compiler: ModuleType) -> None:
    ask = compiler.cxx_compiler_defaults

    def defaults(*arguments: Any) -> Any:
        try:
            return ask(*arguments)
        except OSError:
            from unittest import mock

            with mock.patch.dict(
                os.environ, CXX=shlex.quote(sys.executable)
            ):  # it has a version too
                return ask(*arguments)

    vars(compiler)["cxx_compiler_defaults"] = defaults
