"""What the stubs of shims say that an argument may be."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

_Element = TypeVar("_Element", bound=np.generic)
_Parameters = ParamSpec("_Parameters")

# DLPack is left out: every NumPy array has it, so a type checker would pass any dtype.
class _DeviceArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...

class _GT4PyField(Protocol):
    @property
    def ndarray(self) -> Any: ...
    @property
    def domain(self) -> Any: ...

Array: TypeAlias = NDArray[_Element] | memoryview | _DeviceArray
Field: TypeAlias = NDArray[_Element] | memoryview | _DeviceArray | _GT4PyField
OffsetProvider: TypeAlias = Mapping[str, Any]
Domain: TypeAlias = Sequence[int] | None
Origin: TypeAlias = Sequence[int] | Mapping[str, Sequence[int]] | int | None

class _Freezable(Protocol[_Parameters]):
    def __call__(self, *arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> None: ...
    def freeze(self, *, origin: Origin, domain: Domain) -> Callable[_Parameters, None]: ...

def freezable(stencil: Callable[_Parameters, None]) -> _Freezable[_Parameters]: ...
