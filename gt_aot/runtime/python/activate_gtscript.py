"""Makes each GTScript stencil, however it is made, a `StencilObject` around its shim."""

from __future__ import annotations

import functools
import importlib
import inspect
import numbers
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import active, gtscript_source

_REFERENCE_BACKENDS = ("numpy", "debug")


def install(stencil_builder: ModuleType) -> None:
    builder_type = stencil_builder.StencilBuilder
    own_build = builder_type.build

    @functools.wraps(own_build)
    def build(builder: Any) -> Any:
        if builder.backend.name in _REFERENCE_BACKENDS:
            return own_build(builder)
        function, options = builder._definition, builder.options
        precisions = (options.literal_int_precision, options.literal_float_precision)
        types = gtscript_source.spell_types(function, builder.dtypes, *precisions)
        try:
            shim = active.find("of_gtscript", function, builder.externals, types)
        except LookupError as miss:
            if active.allows_jit():
                active.warn_or_refuse(miss)
                return own_build(builder)
            shim = functools.partial(_refuse, miss)  # a model may make what it never calls
        return _stencil_class(builder, shim)

    builder_type.build = build


def _refuse(miss: LookupError, /, *arguments: Any, **keywords: Any) -> None:
    active.refuse(miss)


def _stencil_class(builder: Any, shim: Callable[..., None]) -> type:
    """GT4Py's parser runs only if the model asks for `field_info` or its kin."""
    base: Any = importlib.import_module("gt4py.cartesian.stencil_object").StencilObject
    function, options = builder._definition, builder.options
    builder._definition = gtscript_source.with_present_constants(function)

    @functools.cache
    def described() -> Any:
        generator = importlib.import_module("gt4py.cartesian.backend.module_generator")
        return generator.make_args_data_from_gtir(builder.gtir_pipeline)

    def call(self: Any, /, *arguments: Any, **keywords: Any) -> None:
        if keywords.get("exec_info") is None:
            shim(*arguments, **keywords)
        else:
            _timed(self, shim, inspect.signature(function), arguments, keywords)

    def run(self: Any, /, _domain_: Any, _origin_: Any, exec_info: Any, **keywords: Any) -> None:
        call(self, domain=_domain_, origin=_origin_, exec_info=exec_info, **keywords)

    def constants(self: Any) -> dict[str, Any]:
        externals = (builder.gtir.externals or {}).items()
        return {name: repr(x) for name, x in externals if isinstance(x, numbers.Number)}

    members = {
        "__module__": function.__module__,
        "__doc__": function.__doc__,
        "__call__": call,
        "run": run,
        "_gt_id_": f"{function.__module__}.{function.__qualname__}",
        "definition_func": staticmethod(function),
        "backend": builder.backend.name,
        "options": {key: x for key, x in options.as_dict().items() if key != "build_info"},
        "source": property(lambda _: builder.gtir.sources or {}),
        "constants": property(constants),
        "domain_info": property(lambda _: described().domain_info),
        "field_info": property(lambda _: described().field_info),
        "parameter_info": property(lambda _: described().parameter_info),
        "freeze": lambda self, *, origin, domain: _Frozen(self, origin, domain),
    }
    return type(base)(options.name or function.__name__, (base,), members)  # type: ignore[no-any-return]


class _Frozen:
    def __init__(self, stencil_object: Any, origin: Any, domain: Any) -> None:
        self.stencil_object, self.origin, self.domain = stencil_object, origin, domain

    def __call__(self, /, **keywords: Any) -> None:
        self.stencil_object(origin=self.origin, domain=self.domain, **keywords)


def _timed(stencil: Any, shim: Any, signature: Any, arguments: Any, keywords: Any) -> None:
    """Fills `exec_info` as GT4Py does. The guards are a part of the run, so all spans are one."""
    info, start = keywords["exec_info"], time.perf_counter()
    shim(*arguments, **keywords)
    end = time.perf_counter()
    for span in ("call", "call_run", "run", "run_cpp"):
        info[f"{span}_start_time"], info[f"{span}_end_time"] = start, end
    given = {**dict(zip(signature.parameters, arguments, strict=False)), **keywords}
    info["origin"], info["domain"] = _placement(stencil, given)
    if info.setdefault("__aggregate_data", False):
        totals = info.setdefault(type(stencil).__name__, {})
        totals.update(call_start_time=start, call_end_time=end, ncalls=totals.get("ncalls", 0) + 1)
        for name in ("call_time", "run_time", "run_cpp_time"):
            totals[name] = end - start
            totals[f"total_{name}"] = totals.get(f"total_{name}", 0.0) + end - start


def _placement(stencil: Any, given: dict[str, Any]) -> tuple[Any, Any]:
    """The origins and the domain of a call, with GT4Py's defaults."""
    gt4py = importlib.import_module("gt4py.cartesian.stencil_object")
    backend = importlib.import_module("gt4py.cartesian.backend").from_name(stencil.backend)
    fields = {name: given.get(name) for name in stencil.field_info}
    arrays = gt4py._extract_array_infos(fields, backend.storage_info["device"])
    origins = stencil._normalize_origins(arrays, stencil.field_info, given.get("origin"))
    domain = given.get("domain")
    if domain is None:
        domain = stencil._get_max_domain(arrays, stencil.domain_info, stencil.field_info, origins)
    return origins, domain
