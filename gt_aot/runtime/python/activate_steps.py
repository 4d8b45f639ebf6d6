"""Makes each step's function call the built step."""

from __future__ import annotations

import functools
import importlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import step_functions


def install(package: str) -> None:
    for name, function in json.loads(Path(__file__).with_name("steps.json").read_bytes()).items():
        step_functions.replace(function, functools.partial(_calling, package, name), _refuse)


def _calling(package: str, name: str, function: Any, has_instance: bool) -> Callable[..., Any]:
    @functools.cache
    def built() -> Any:
        return importlib.import_module(f"{package}.aot._gt_aot.steps").step_named(name)

    return lambda *arguments, **keywords: built()(arguments, keywords)


def _refuse(cause: str) -> NoReturn:
    raise ImportError(f"a step is stale: {cause} Then record and build again")
