"""The links of a step's paths that lead from a stencil of any frontend to its build."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

from .step_paths import MISSING

_FRONTENDS = {
    ("dace", "DaceProgram"): "dace",
    ("gt4py", "Program"): "gt4py_next",
    ("gt4py", "FieldOperator"): "gt4py_next",
    ("gt4py", "StencilObject"): "gtscript",
    ("gt4py", "LazyStencil"): "gtscript",
}


def frontend_of(value: Any) -> str | None:
    """Or `shim`, for one that the model has imported from its build."""
    for base in type(value).__mro__:
        if frontend := _FRONTENDS.get((str(base.__module__).partition(".")[0], base.__name__)):
            return frontend
    own = getattr(value, "__dict__", {})
    home = sys.modules.get(value.__module__) if "__wrapped__" in own else None
    return "shim" if hasattr(home, "_gt_aot_compiled") else None


def name_of_shim(shim: Any) -> str:
    return f"{shim.__module__}:{shim.__name__}"


def definition_of(stencil: Any) -> Any:
    """Of a GTScript stencil."""
    return stencil.builder._definition if hasattr(stencil, "builder") else stencil.definition_func


def build_reader(families: Mapping[str, str]) -> Callable[[Any], Any]:
    """`families` gives each shim's name for it and the others that the same stencil may run."""
    latest: tuple[Any, Any, Callable[[], bool]] = (MISSING, MISSING, bool)

    def read(stencil: Any) -> Any:
        nonlocal latest
        known, family, still_holds = latest
        if stencil is not known or not still_holds():
            name, still_holds = _find(stencil)
            latest = stencil, (family := families.get(name, MISSING)), still_holds
        return family

    return read


def external(stencil: Any, parameter: str) -> Any:
    return _shim_of_gtscript(stencil)._defaults[parameter]


def _find(stencil: Any) -> tuple[str, Callable[[], bool]]:
    """The name of a shim, and a quick test of whether that is still the answer."""
    from . import lookup

    frontend = frontend_of(stencil)
    try:
        if frontend == "dace":
            name, survey = lookup.any_build(stencil)
            return name, survey.constants.are_unchanged
        if frontend == "gt4py_next":
            from .activate_gt4py_next import is_reference

            config = sys.modules["gt4py.next.config"]
            if is_reference(stencil.backend) or config.COLLECT_METRICS_LEVEL:
                return "", bool
            return lookup.any_build(stencil)[0], lambda: not config.COLLECT_METRICS_LEVEL
        return (name_of_shim(_shim_of_gtscript(stencil)) if frontend else ""), lambda: True
    except LookupError:
        return "", bool


def _shim_of_gtscript(stencil: Any) -> Any:
    """A shim stands for itself."""
    if type(stencil).__name__.endswith("LazyStencil"):
        stencil = stencil.implementation
    return stencil._gt_aot_shim() if hasattr(stencil, "definition_func") else stencil
