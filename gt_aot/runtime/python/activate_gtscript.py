"""Makes each GTScript stencil, however it is made, a `StencilObject` around its shim."""

from __future__ import annotations

import functools
import importlib
import inspect
import numbers
from collections.abc import Callable
from time import perf_counter
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from . import active, gtscript_source
from .after_import import after_import


def install(stencil_builder: ModuleType) -> None:
    builder_type = stencil_builder.StencilBuilder
    own_build = builder_type.build

    @functools.wraps(own_build)
    def build(builder: Any) -> Any:
        if is_reference(builder):
            return own_build(builder)
        function = gtscript_source.with_present_constants(builder._definition)
        precision = gtscript_source.precision_of(builder.options)
        given = (function, dict(builder.externals), dict(builder.dtypes), precision)
        find = functools.partial(active.find, "gtscript", "of_gtscript", *given)
        # A model may make what it never calls, so only a call waits for a build, or is refused.
        found = None
        try:
            found = None if active.builds_on_demand() else find()
        except LookupError as miss:
            if active.allows_jit():
                active.warn_or_refuse(miss)
                return own_build(builder)
        return _stencil_class(builder, function, found, find)

    builder_type.build = build
    after_import("gt4py.cartesian.lazy_stencil", _parse_nothing)
    after_import("gt4py.cartesian.backend.dace_lazy_stencil", _orchestrate_nothing)


def is_reference(builder: Any) -> bool:
    return builder.backend.name in ("numpy", "debug")


def _parse_nothing() -> None:
    lazy = importlib.import_module("gt4py.cartesian.lazy_stencil").LazyStencil
    check = lazy.check_syntax
    lazy.check_syntax = lambda stencil: check(stencil) if is_reference(stencil.builder) else None


def _orchestrate_nothing() -> None:
    """DaCe would parse a whole model for many minutes before it came to compile it."""
    lazy = importlib.import_module("gt4py.cartesian.backend.dace_lazy_stencil").DaCeLazyStencil
    resolve = lazy.closure_resolver

    def closure_resolver(stencil: Any, /, *arguments: Any, **keywords: Any) -> Any:
        active.refuse_to_orchestrate(f"a program that calls {stencil.builder.options.name}")
        return resolve(stencil, *arguments, **keywords)

    lazy.closure_resolver = closure_resolver


def _stencil_class(builder: Any, function: Any, found: Any, find: Callable[[], Any]) -> type:
    """GT4Py's parser runs only if the model asks for what the build has not noted."""
    base: Any = importlib.import_module("gt4py.cartesian.stencil_object").StencilObject
    definition, options = builder._definition, builder.options
    builder._definition = gtscript_source.copy_of(function, function.__globals__)

    shim: Callable[..., None]

    def first_call(*arguments: Any, **keywords: Any) -> None:
        nonlocal shim
        try:
            shim = find()[0]
        except LookupError as miss:
            active.refuse(miss)
        shim(*arguments, **keywords)

    shim = found[0] if found else first_call

    @functools.cache
    def described() -> Any:
        if found:
            return _as_built(found[1])
        generator = importlib.import_module("gt4py.cartesian.backend.module_generator")
        return generator.make_args_data_from_gtir(builder.gtir_pipeline)

    def call(self: Any, /, *arguments: Any, **keywords: Any) -> None:
        if keywords.get("exec_info") is None:
            shim(*arguments, **keywords)
        else:
            _timed(self, shim, inspect.signature(function), arguments, keywords)

    def run(self: Any, /, _domain_: Any, _origin_: Any, exec_info: Any, **keywords: Any) -> None:
        keywords["domain"], keywords["origin"] = _domain_, _origin_
        if exec_info is None:
            shim(**keywords)
            return
        exec_info["domain"], exec_info["origin"] = _domain_, _origin_
        exec_info["run_start_time"] = exec_info["run_cpp_start_time"] = perf_counter()
        shim(**keywords)
        exec_info["run_end_time"] = exec_info["run_cpp_end_time"] = perf_counter()

    def constants(self: Any) -> dict[str, Any]:
        externals = (builder.gtir.externals or {}).items()
        return {name: repr(x) for name, x in externals if isinstance(x, numbers.Number)}

    members = {
        "__module__": function.__module__,
        "__doc__": function.__doc__,
        "__call__": call,
        "run": run,
        "_gt_id_": f"{function.__module__}.{function.__qualname__}",
        "_gt_aot_shim": lambda self: shim if shim is not first_call else find()[0],
        "definition_func": staticmethod(definition),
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


def _as_built(entry: dict[str, Any]) -> Any:
    gt4py = importlib.import_module("gt4py.cartesian.definitions")
    boundary = importlib.import_module("gt4py.cartesian.gtc.definitions").Boundary
    fields, scalars = {}, {}
    for use in entry["uses"]:
        access, dtype = gt4py.AccessKind(use["access"]), np.dtype(use["dtype"])
        if use["axes"] is None:
            scalars[use["name"]] = gt4py.ParameterInfo(access, dtype)
        else:
            halo, sizes = boundary(*map(tuple, use["boundary"])), tuple(use["data_dimensions"])
            fields[use["name"]] = gt4py.FieldInfo(access, halo, tuple(use["axes"]), sizes, dtype)
    domain = gt4py.DomainInfo(("I", "J"), "K", entry["least_levels"], 3)
    return SimpleNamespace(domain_info=domain, field_info=fields, parameter_info=scalars)


class _Frozen:
    def __init__(self, stencil_object: Any, origin: Any, domain: Any) -> None:
        self.stencil_object, self.origin, self.domain = stencil_object, origin, domain

    def __call__(self, /, **keywords: Any) -> None:
        self.stencil_object(origin=self.origin, domain=self.domain, **keywords)


def _timed(stencil: Any, shim: Any, signature: Any, arguments: Any, keywords: Any) -> None:
    """Fills `exec_info` as GT4Py does. The guards are a part of the run, so all spans are one."""
    info, start = keywords["exec_info"], perf_counter()
    shim(*arguments, **keywords)
    end = perf_counter()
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
