"""What passes between the stages of a build: a stencil as found, its options, and its code."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from gt_aot.errors import StencilWarning
from gt_aot.signature import Signature, Value

TargetName = Literal["cpu", "cuda"]
Math = Literal["portable", "system"]

Externals = tuple[tuple[str, Value | str], ...]
"""One set for a GTScript stencil. What is no plain number is spelt as text."""


@dataclass(frozen=True)
class Stencil:
    """A stencil in an imported module. Its docstring and its place are no part of its code."""

    module: str
    name: str
    frontend: str
    """The module of `gt_aot.frontends` that reads it."""
    definition: Any
    file: str
    line: int
    doc: str | None = None
    is_optional: bool = False
    """A search found it in a class or behind a wrapper. Failing to build it is only a warning."""

    @property
    def qualified_name(self) -> str:
        return f"{self.module}:{self.name}"


@dataclass(frozen=True)
class Connectivity:
    neighbors: int
    skip_values: bool = False


@dataclass(frozen=True)
class Use:
    """How a recorded run made a GTScript stencil, or called a DaCe program. Types are text."""

    externals: Externals = ()
    dtypes: tuple[tuple[str, str], ...] = ()
    types: tuple[tuple[str, str], ...] = ()
    """Of the parameters whose annotations do not tell."""
    int_precision: int = 64
    float_precision: int = 64
    layout: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Options:
    """The settings that bear on the lowering of one stencil, with its overrides applied."""

    targets: tuple[TargetName, ...] = ("cpu",)
    optimize: Literal["auto", "none"] | Callable[[Any, str], Any] = "auto"
    math: Math = "portable"
    blas: bool = False
    layout: tuple[str, ...] | None = None
    gt4py_options: Callable[[str, str], Any] | None = None
    connectivities: tuple[tuple[str, Connectivity], ...] = ()
    variants: tuple[tuple[str, tuple[Value | str, ...]], ...] = ()
    externals: tuple[Externals, ...] = ()
    uses: tuple[Use, ...] = ()
    debug: tuple[str, int] | None = None
    """With `debug = true`, the stencil's file and line, which its code then holds."""


@dataclass(frozen=True)
class Kernel:
    """The code of one stencil for one target."""

    target: TargetName
    entry: str
    """The `gt_aot_kernel` that `source` defines. It follows from the stencil's qualified name."""
    source: str
    """C++20 or CUDA, to stand after `<gt_aot/kernel/cpu.hpp>` or `<gt_aot/kernel/cuda.cuh>`."""
    own_unit: bool = False
    """It holds code of the user's or includes of its own, so it cannot share a translation unit."""
    libraries: tuple[Literal["blas", "lapack"], ...] = ()
    portable_functions: tuple[str, ...] = ()
    """The elementary functions of ours that it calls, such as `exp`."""
    notes: tuple[str, ...] = ()
    """What the optimiser did and left, for `gt-aot show`."""


@dataclass(frozen=True)
class Lowered:
    signature: Signature
    kernels: tuple[Kernel, ...]
    warnings: tuple[StencilWarning, ...] = ()
    writes: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """For each output, the lines that write it, counted from the stencil's first."""
