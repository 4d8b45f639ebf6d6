"""One module for each way of writing a stencil. Each yields the IR and a signature."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any, Protocol, cast

from gt_aot.errors import BuildError
from gt_aot.frontends import probes
from gt_aot.frontends.program import Costs, Program
from gt_aot.frontends.traits import TRAITS, Traits
from gt_aot.runtime.python import dace_annotations
from gt_aot.runtime.python.after_import import after_import
from gt_aot.runtime.python.versions import Installed
from gt_aot.stencil import Options, Stencil


class Frontend(Protocol):
    def recognise(self, module: str, name: str, value: object, named: bool) -> Stencil | None:
        """The stencil that this attribute of a module is. `named` says the settings name it."""

    def is_helper(self, stencil: Stencil) -> bool:
        """Whether it can be compiled only as a part of its callers."""

    def parts(self, value: object) -> tuple[object, ...] | None:
        """The plain things that determine one of the library's own objects, for the cache's key."""

    def configuration(self) -> tuple[object, ...]:
        """The library's global settings that can change a stencil's code, for the cache's key."""

    def parse(self, stencil: Stencil, options: Options, costs: Costs) -> Program: ...


def recognise(module: str, name: str, value: object, named: bool) -> Stencil | None:
    found = (frontend.recognise(module, name, value, named) for frontend in _candidates(value))
    return next((stencil for stencil in found if stencil is not None), None)


def is_helper(stencil: Stencil) -> bool:
    return _load(stencil.frontend).is_helper(stencil)


def parts(value: object) -> tuple[object, ...] | None:
    found = (frontend.parts(value) for frontend in _candidates(value))
    return next((each for each in found if each is not None), None)


def captured_scope(value: object) -> tuple[FunctionType, Mapping[str, Any]] | None:
    """The function of a decorated object, and the names that it sees beside its globals."""
    hooks = (getattr(frontend, "captured_scope", None) for frontend in _candidates(value))
    return next((scope for hook in hooks if hook and (scope := hook(value))), None)


def traits_of(stencil: Stencil) -> Traits:
    return TRAITS[stencil.frontend]


def involved(stencil: Stencil, options: Options) -> list[str]:
    """The frontends that read it: its own, and DaCe's where an option asks for an SDFG."""
    if stencil.frontend != "dace" and (callable(options.optimize) or options.gt4py_options):
        return [stencil.frontend, "dace"]
    return [stencil.frontend]


def configuration(frontend: str) -> tuple[object, ...]:
    return _load(frontend).configuration()


def parse(stencil: Stencil, options: Options, costs: Costs) -> Program:
    return _load(stencil.frontend).parse(stencil, options, costs)


def specialise(stencil: Stencil, options: Options) -> list[tuple[Stencil, Options]]:
    """One stencil for each variant that has to be parsed apart, as those of externals have."""
    own = getattr(_load(stencil.frontend), "specialise", None)
    if options.externals and stencil.frontend != "gt4py_cartesian":
        raise BuildError(
            f"`externals` in [tool.gt-aot] names {stencil.qualified_name}, which is no GTScript "
            "stencil. Use `variants` for it."
        )
    return own(stencil, options) if own else [(stencil, options)]


@functools.cache
def suspend_jit() -> None:
    """From now on, no decorator in this process compiles its stencil, or forgets its scope."""
    after_import("dace.frontend.python.parser", dace_annotations.install)
    after_import("gt4py.cartesian", lambda: cast(Any, _load("gt4py_cartesian")).suspend_jit())


def check_library(library: str) -> Installed:
    """Imports DaCe or GT4Py, and raises unless each of its frontends can use that version."""
    installed = Installed.of(library)
    for name, traits in TRAITS.items():
        if traits.library == library:
            probes.check(name, installed)
    return installed


def _candidates(value: object) -> Iterator[Frontend]:
    """The frontends that may know this object.

    GT4Py imports DaCe, so DaCe's frontend also waits for an object of DaCe's. A DaCe that it cannot
    use then leaves a build of GT4Py stencils alone.
    """
    for name, traits in TRAITS.items():
        if traits.module in sys.modules and (name != "dace" or _is_from_dace(value)):
            yield _load(name)


def _is_from_dace(value: object) -> bool:
    # GT4Py's stencils derive from SDFGConvertible. DaCe's symbols make SymPy expressions.
    bases = (base for base in type(value).__mro__ if base.__name__ != "SDFGConvertible")
    return any(str(base.__module__).partition(".")[0] in ("dace", "sympy") for base in bases)


def _load(name: str) -> Frontend:
    probes.check(name, Installed.of(TRAITS[name].library))
    return cast(Frontend, importlib.import_module(f"{__name__}.{name}"))
