"""What a stencil takes and requires. Plain data: all that the stages after lowering know of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

MAX_RANK = 8

DTYPES = (
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float32",
    "float64",
    "complex64",
    "complex128",
)

Formula = str
"""An integer or truth value that the guards work out on each call, in Python's syntax and meaning.

It is made of integers, the names of sizes and of integer or boolean scalars, `a.shape[0]` and
`a.origin[0]` of an array `a`, `+ - * // % **`, `min`, `max`, one comparison at a time, `and`, `or`,
`not` and `x if c else y`.
"""

Value = bool | int | float | complex


@dataclass(frozen=True)
class Dimension:
    extent: Formula | None = None
    """What the shape must be here. None takes any."""
    name: str | None = None
    """The GT4Py dimension, checked against arguments that carry one."""


@dataclass(frozen=True)
class Array:
    name: str
    dtype: str
    dimensions: tuple[Dimension, ...]
    written: bool = False
    kind: Literal["array", "field", "table"] = "array"
    """Fields and tables are GT4Py's: they have origins, and keep their order in Fortran."""
    unit_stride: int | None = None
    """The dimension whose stride must be 1, unless it holds at most one element."""
    contiguous: bool = False
    """No gaps at all: C order, or Fortran order where `unit_stride` is 0."""
    skip_values: bool = False
    entry_range: tuple[Formula, Formula] | None = None
    """Of a table: the first index and the end of what it points into, for `GT_AOT_CHECK=tables`."""


@dataclass(frozen=True)
class Scalar:
    name: str
    dtype: str
    default: Value | None = None


@dataclass(frozen=True)
class Group:
    """A tuple argument. Its members have names of their own, for hosts that have no tuples."""

    name: str
    members: tuple[Parameter, ...]


Parameter = Array | Scalar | Group


@dataclass(frozen=True)
class Size:
    """A symbol of the stencil. It is a 64-bit integer, whatever type the source declares."""

    name: str
    formula: Formula | None
    """Its value, from arguments and earlier sizes. None makes it a keyword argument."""
    signed: bool = False
    """It is an index, and may be negative."""


@dataclass(frozen=True)
class Result:
    """A returned array, which the caller makes. A scalar is returned in an array of shape (1,)."""

    array: Array
    scalar: bool = False


@dataclass(frozen=True)
class Requirement:
    """Where every `when` holds, `expected` must too, or the stencil would leave its arrays."""

    expected: Formula
    when: tuple[Formula, ...] = ()
    argument: str | None = None
    """The array to blame, or None where only scalars and keyword sizes take part."""
    dimension: int | None = None
    wording: str | None = None
    """What a message says was expected, in place of the formula."""


@dataclass(frozen=True)
class ParameterUse:
    """What GT4Py's `field_info` and `parameter_info` say beside a type."""

    name: str
    access: int
    boundary: tuple[tuple[int, int], ...] = ()
    data_dimensions: tuple[int, ...] = ()


@dataclass(frozen=True)
class Gtscript:
    """What a `gt4py.cartesian` stencil has besides. Its keyword sizes are the domain."""

    stencil: str
    """As `module:name`. Builds that differ only in their externals share it."""
    function: str
    source: str
    """A digest of the function and all that it reaches."""
    externals: tuple[tuple[str, str], ...]
    halos: tuple[tuple[str, tuple[int, ...]], ...]
    """For each field, the points that each of its axes needs after the domain."""
    unused: tuple[str, ...]
    """Parameters that it never reads. They may be anything."""
    none_by_default: tuple[str, ...]
    dtypes: tuple[tuple[str, str], ...] = ()
    precision: tuple[int, int] = (64, 64)
    """Of integer literals and of real ones."""
    sets_precision: bool = False
    """Its decorator does, and not GT4Py's environment."""
    varying: tuple[str, ...] = ()
    """The externals whose other values this build serves too."""
    external_parameters: tuple[tuple[str, str], ...] = ()
    """The last scalar parameters, by the external that each stands for. Hosts pass no value."""
    uses: tuple[ParameterUse, ...] = ()
    least_levels: int = 0


@dataclass(frozen=True)
class CallKeywords:
    """The keywords that a calling convention adds to a stencil's own parameters in Python."""

    offset_provider: bool = False
    """Accepted also by a stencil that reads no neighbour table."""
    domain_with_out: bool = False
    """`domain`, for a stencil that takes its output as the keyword `out`."""


_CALL_KEYWORDS = {"gt4py.next": CallKeywords(offset_provider=True, domain_with_out=True)}


@dataclass(frozen=True)
class Signature:
    module: str
    name: str
    parameters: tuple[Parameter, ...]
    keyword_only: tuple[str, ...] = ()
    tables: tuple[Array, ...] = ()
    """The neighbour tables that the stencil uses, looked up by name in `offset_provider`."""
    sizes: tuple[Size, ...] = ()
    results: tuple[Result, ...] = ()
    returns_tuple: bool = False
    requirements: tuple[Requirement, ...] = ()
    may_alias: tuple[tuple[str, str], ...] = ()
    """Pairs (output, input) that may be one and the same view."""
    alias_conditions: tuple[tuple[str, str, Formula], ...] = ()
    """Those pairs that only some calls may pass as one, each with its condition."""
    convention: Literal["dace", "gt4py.next", "gt4py.cartesian"] = "dace"
    """Whose way of calling the shim follows. Emitters ask the properties that follow from it."""
    gtscript: Gtscript | None = None
    source_digest: str | None = None
    """What `gt4py_backend` knows a `gt4py.next` program by."""
    definition_digest: str | None = None
    """What an activated model knows it or a `@dace.program` by, without parsing it."""
    recorded_types: tuple[tuple[str, str], ...] = ()
    """For the parameters of a `@dace.program` that have no annotation, as `float64[:]`."""
    optional: tuple[str, ...] = ()
    """Its parameters that are None by default. Other builds lack them, and say so in `absent`."""
    absent: tuple[str, ...] = ()

    @property
    def qualified_name(self) -> str:
        return f"{self.module}:{self.name}"

    @property
    def takes_offset_provider(self) -> bool:
        return bool(self.tables) or self._call_keywords.offset_provider

    @property
    def takes_domain(self) -> bool:
        return self._call_keywords.domain_with_out and "out" in self.keyword_only

    @property
    def external_parameters(self) -> tuple[str, ...]:
        return tuple(dict(self.gtscript.external_parameters).values()) if self.gtscript else ()

    @property
    def _call_keywords(self) -> CallKeywords:
        return _CALL_KEYWORDS.get(self.convention, CallKeywords())

    @property
    def arrays(self) -> tuple[Array, ...]:
        """Every array, in the order in which a kernel gets them."""
        own = (leaf for leaf in leaves(self.parameters) if isinstance(leaf, Array))
        return (*own, *self.tables, *(result.array for result in self.results))

    @property
    def scalars(self) -> tuple[Scalar, ...]:
        """Every scalar parameter, in the order in which a kernel gets them."""
        return tuple(leaf for leaf in leaves(self.parameters) if isinstance(leaf, Scalar))


def leaves(parameters: tuple[Parameter, ...]) -> Iterator[Array | Scalar]:
    for parameter in parameters:
        if isinstance(parameter, Group):
            yield from leaves(parameter.members)
        else:
            yield parameter
