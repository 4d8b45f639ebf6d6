"""Turns the functions of a shim module, which only declare their parameters, into native calls."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping
from typing import Any

from .checksum import refuse_if_damaged

_FOLDER = os.path.dirname(__file__)  # noqa: PTH120
refuse_if_damaged(_FOLDER, str(__package__).removesuffix(".aot._gt_aot"))

from . import _dispatcher  # type: ignore[attr-defined]  # noqa: E402


@functools.cache
def open_library(file: str, api_symbol: str) -> Callable[..., Callable[[Any], Any]]:
    """Opens the model's API library, and returns the decorator for its stencils."""
    _dispatcher.open(f"{_FOLDER}/lib/{file}", api_symbol, __package__)
    return _compiled


def new_step_runner(library: str, api: str, program: str, functions: str) -> Any:
    open_library(library, api)
    return _dispatcher.Step(program, functions)


def _compiled(
    symbol: str, returns_tuple: bool = False, is_gtscript: bool = False, takes_domain: bool = False
) -> Callable[[Any], Any]:
    def replace(declaration: Any) -> Any:
        code = declaration.__code__
        positional = code.co_argcount
        names = code.co_varnames[: positional + code.co_kwonlyargcount]
        if takes_domain:
            names = tuple(name for name in names if name != "domain")
        given = reversed(declaration.__defaults__ or ())
        defaults = dict(zip(reversed(names[:positional]), given, strict=False))
        defaults.update(declaration.__kwdefaults__ or {})
        values = tuple(defaults.get(name, ...) for name in names)
        if is_gtscript:
            return _of_gtscript(declaration, symbol, names, values, positional)
        shim = _dispatcher.Shim(symbol, names, values, positional, returns_tuple)
        if takes_domain:
            from .gt4py_next import taking_domain

            return taking_domain(shim, declaration)
        return functools.update_wrapper(shim, declaration)

    return replace


def _of_gtscript(
    declaration: Any, symbol: str, names: tuple[str, ...], values: tuple[Any, ...], positional: int
) -> Any:
    def with_defaults(changes: Mapping[str, object]) -> Any:
        """A twin of the shim, whose calls cost no more."""
        changed = tuple(map(changes.get, names, values))
        return _of_gtscript(declaration, symbol, names, changed, positional)

    shim = _dispatcher.Shim(symbol, names, values, positional, False)
    shim._with_defaults, shim._defaults = with_defaults, dict(zip(names, values, strict=True))
    shim.freeze = lambda *, origin, domain: functools.partial(shim, origin=origin, domain=domain)
    return functools.update_wrapper(shim, declaration)
