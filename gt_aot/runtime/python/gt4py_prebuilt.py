"""The GT4Py backend: where GT4Py asks it to compile a program, it finds the shim."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import json
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import gt4py.next as gtx
from gt4py.next import backend, custom_layout_allocators
from gt4py.next.ffront import func_to_past, source_utils
from gt4py.next.otf import arguments

from .gt4py_source import digest
from .lookup import how_to_record

_PACKAGE = str(__package__).removesuffix(".aot._gt_aot")

# Each entry holds the objects whose ids are its key, so that those stay their own.
_parsed: dict[tuple[int, ...], tuple[Any, Any]] = {}


class Prebuilt(backend.Backend):  # type: ignore[misc]
    def compile(self, program: Any, compile_time_args: Any) -> Callable[..., None]:
        """Static arguments are passed on each call too, so the kernel picks its own variant."""
        function, is_operator = program.definition, hasattr(program, "attributes")
        name = f"{function.__module__}:{function.__name__}"
        entry = _built().get(digest_of(program))
        if entry is None:
            raise RuntimeError(_why_missing(name))
        if self.allocator.__gt_device_type__ != gtx.DeviceType.CPU and not entry["on_gpu"]:
            raise RuntimeError(
                f'{name} was built for the CPU only. Add "cuda" to `targets` in [tool.gt-aot], and '
                f"build {_PACKAGE} again"
            )
        shim: Callable[..., None] = getattr(importlib.import_module(entry["module"]), entry["name"])
        if not is_operator:
            return shim
        return lambda *given, **keywords: shim(*given[:-1], out=given[-1], **keywords)


@functools.cache
def backend_for(device: str) -> Prebuilt:
    return make_backend(Prebuilt, device)


def make_backend(backend_type: type[Prebuilt], device: str) -> Prebuilt:
    kind = gtx.DeviceType.CPU if device == "cpu" else gtx.DeviceType.CUDA
    allocator = custom_layout_allocators.device_allocators.get(kind)
    if allocator is None:
        raise RuntimeError('gt4py_backend: GT4Py needs CuPy for device="cuda". Install it')
    name = f"{_PACKAGE}_prebuilt_{device}"
    # GT4Py would warn that this backend compiles without its worker processes.
    warnings.filterwarnings("ignore", re.escape(f"Compiling '{name}' in the calling thread"))
    # GT4Py runs both steps for each copy of a program. It linted the program as it was defined.
    steps = dataclasses.replace(
        backend.DEFAULT_TRANSFORMS, func_to_past=_parse_program, past_lint=lambda program: program
    )
    return backend_type(name, None, allocator, steps)


def _parse_program(given: Any) -> Any:
    """GT4Py's own cache reads the source of every operator for its key, which takes far longer."""
    closure = source_utils.get_closure_vars_from_function(given.data.definition)
    parts = (given.data, *closure.values())
    if (key := tuple(map(id, parts))) not in _parsed:
        _parsed[key] = (func_to_past.func_to_past(given.data), parts)
    return SimpleNamespace(data=_parsed[key][0], args=given.args)


@functools.cache
def _built() -> dict[str, dict[str, Any]]:
    entries = json.loads(Path(__file__).with_name("gt4py_next.json").read_bytes())
    return {entry["digest"]: entry for entry in entries}


def digest_of(program: Any) -> str:
    is_operator = hasattr(program, "attributes")
    parse = backend.DEFAULT_TRANSFORMS.func_to_foast if is_operator else _parse_program
    parsed = parse(SimpleNamespace(data=program, args=arguments.CompileTimeArgs.empty())).data
    return digest(parsed.foast_node if is_operator else parsed.past_node, parsed.closure_vars)


def _why_missing(name: str) -> str:
    if any(f"{entry['source']}:{entry['name']}" == name for entry in _built().values()):
        return (
            f"{name} is not the program that {_PACKAGE} was built from: its source, a constant or "
            "a type differs. Run with the versions and the environment of the build (in icon4py, "
            f"FLOAT_PRECISION), or build {_PACKAGE} again"
        )
    return (
        f"{name} was not built into {_PACKAGE}, and its backend never compiles. Add it to "
        f"`stencils` in [tool.gt-aot], and build again. {how_to_record()}"
    )
