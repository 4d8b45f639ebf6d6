"""What GT4Py's decorators return during a build: a stencil that nobody has compiled yet."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from functools import cached_property
from types import FunctionType
from typing import Any

from dace.frontend.python.common import SDFGClosure, SDFGConvertible

from gt_aot.frontends import gt4py_patches
from gt_aot.frontends.gt4py_cartesian.analysis import Analysis, analyse, builder_of
from gt_aot.frontends.gt4py_cartesian.definition import Definition
from gt_aot.runtime.python.gtscript_source import default_precision, precision_of


class Deferred(SDFGConvertible):  # type: ignore[misc]
    """Answers as a `StencilObject` or a `LazyStencil` does, and a `@dace.program` may call it."""

    def __init__(self, definition: Definition, placement: Mapping[str, Any] | None = None) -> None:
        self.definition = definition
        self.placement = dict(placement or {})
        self.definition_func = definition.function

    def freeze(self, *, origin: Any, domain: Any) -> Deferred:
        return Deferred(self.definition, {"origin": origin, "domain": domain})

    def check_syntax(self) -> None:
        """The build does, and reports all faults together."""

    @property
    def implementation(self) -> Deferred:
        return self

    @property
    def field_info(self) -> Any:
        return self._analysis.arguments.field_info

    @property
    def parameter_info(self) -> Any:
        return self._analysis.arguments.parameter_info

    @property
    def domain_info(self) -> Any:
        return self._analysis.arguments.domain_info

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        """For a model that runs a stencil as it is imported. This needs no compiler."""
        self._in_numpy(*arguments, **keywords, **self.placement)

    def __sdfg__(self, *arguments: Any, **keywords: Any) -> Any:
        from gt_aot.frontends.gt4py_cartesian import nesting  # it loads the DaCe frontend

        given = dict(zip(self.__sdfg_signature__()[0], arguments, strict=False))
        return nesting.nested_sdfg(self._analysis, {**given, **keywords, **self.placement})

    def __sdfg_signature__(self) -> tuple[list[str], list[str]]:
        return list(inspect.signature(self.definition.function).parameters), []

    def __sdfg_closure__(self, reevaluate: Any = None) -> dict[str, Any]:
        return {}

    def closure_resolver(
        self, constant_args: Any, given_args: Any, parent_closure: Any = None
    ) -> Any:
        return SDFGClosure()

    @cached_property
    def _analysis(self) -> Analysis:
        return analyse(self.definition)

    @cached_property
    def _in_numpy(self) -> Any:
        return builder_of(self.definition).build()()


def suspend_jit() -> None:
    gt4py_patches.replace_gtscript_compilation(_deferred)


def _deferred(
    function: FunctionType, backend: str, build_options: Any, externals: Any, dtypes: Any
) -> Deferred:
    precision = precision_of(build_options)
    return Deferred(
        Definition.of(
            function,
            externals,
            dtypes=dict(dtypes),
            backend=backend,
            precision=precision,
            sets_precision=precision != default_precision(),
        )
    )
