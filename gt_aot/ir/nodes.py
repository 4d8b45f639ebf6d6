"""The nodes of the loop form. They never change: a pass builds new ones."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal

from numpy.typing import NDArray

from gt_aot.signature import Value

IN_TURN = "in turn"

_serials = itertools.count()


@dataclass(eq=False)
class Buffer:
    """An argument, a constant table or a temporary. A local scalar is a temporary of rank 0."""

    name: str
    dtype: str
    shape: tuple[Expr, ...] = ()
    order: tuple[int, ...] = ()
    """Its dimensions, fastest first."""
    role: Literal["argument", "constant", "temporary"] = "temporary"
    pinned: bool = False
    """Its layout is relied on, by a reshape or by C++ code, so no pass may change it."""
    dynamic: bool = False
    """Its shape is known only while the stencil runs, and stands in its `Declare`."""
    may_alias: bool = False
    """An argument that callers count on passing twice, as an input and as an output."""
    has_checks: bool = False
    """Some access to it is checked against its shape, so no pass may change that."""
    contents: NDArray[Any] | None = None
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def is_scalar(self) -> bool:
        return self.role == "temporary" and not self.shape

    def twin(self) -> Buffer:
        return replace(self, serial=next(_serials))

    @property
    def is_movable(self) -> bool:
        """Whether a pass may shrink or remove it."""
        return self.role == "temporary" and not (self.pinned or self.dynamic or self.has_checks)


@dataclass(frozen=True, eq=False)
class Expr:
    dtype: str

    @property
    def children(self) -> tuple[Expr, ...]:
        return ()

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal expressions, and ordered the same way in every run."""
        return (type(self).__name__, *(_key(getattr(self, each.name)) for each in fields(self)))

    @cached_property
    def _hash(self) -> int:
        return hash(self.key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr) and self._hash == other._hash and self.key == other.key
        )

    @cached_property
    def loads(self) -> tuple[Load, ...]:
        inner = tuple(load for child in self.children for load in child.loads)
        return (*inner, self) if isinstance(self, Load) else inner

    @cached_property
    def variables(self) -> frozenset[Var]:
        if isinstance(self, Var):
            return frozenset({self})
        return frozenset().union(*(child.variables for child in self.children))


def _key(value: object) -> object:
    if isinstance(value, Expr):
        return value.key
    if isinstance(value, Buffer):
        return value.serial
    if isinstance(value, tuple):
        return tuple(map(_key, value))
    return value


@dataclass(frozen=True, eq=False)
class Const(Expr):
    value: Value

    @cached_property
    def key(self) -> tuple[Any, ...]:
        return ("Const", self.dtype, repr(self.value))  # repr tells -0.0 from 0.0


@dataclass(frozen=True, eq=False)
class Var(Expr):
    """A loop's counter, or an input: then its name is its formula, as in `N` or `u.shape[0]`."""

    name: str
    is_input: bool = False
    is_size: bool = False
    """An input that is never negative."""
    serial: int = field(default_factory=lambda: next(_serials))

    @cached_property
    def key(self) -> tuple[Any, ...]:
        return ("Var", self.serial)

    @property
    def is_elementwise(self) -> bool:
        """Whether it counts the elements of a whole-array operation, and has no user's name."""
        return not self.is_input and (not self.name or self.name.startswith("__i"))


@dataclass(frozen=True, eq=False)
class Load(Expr):
    buffer: Buffer
    index: tuple[Expr, ...] = ()
    flat: bool = False
    """The index is one offset into a pinned buffer."""
    checked: tuple[int, ...] = ()
    """The parts of the index that the kernel checks against the buffer's shape."""
    masked: tuple[int, ...] = ()
    """The parts that may lie outside, where a mask discards the read. It then gives any value."""
    margins: tuple[Expr, ...] = ()
    """Each is at least 0 if the place lies in the slice that was indexed. Bounds checking removes
    them."""

    @property
    def fastest_index(self) -> Expr:
        return self.index[0 if self.flat else self.buffer.order[0]]

    @property
    def row_start(self) -> Load:
        """The place with its fastest index at 0."""
        fastest, zero = 0 if self.flat else self.buffer.order[0], Const("int64", 0)
        return replace(self, index=(*self.index[:fastest], zero, *self.index[fastest + 1 :]))

    @property
    def children(self) -> tuple[Expr, ...]:
        return (*self.index, *self.margins)


@dataclass(frozen=True, eq=False)
class Op(Expr):
    """An operator, `cast`, `select`, or a function of `kernel/math.hpp`."""

    name: str
    arguments: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.arguments


@dataclass(frozen=True, eq=False)
class Sum(Expr):
    """A 64-bit linear form with ordered terms, so that equal indices look equal."""

    terms: tuple[tuple[Expr, int], ...]
    constant: int

    @property
    def children(self) -> tuple[Expr, ...]:
        return tuple(term for term, _ in self.terms)


class AccessKind(enum.Enum):
    READ = enum.auto()
    WRITE = enum.auto()
    UPDATE = enum.auto()
    """It combines a value with the one that is there."""


@dataclass(frozen=True)
class Access:
    place: Load
    kind: AccessKind
    combine: str | None = None
    """The operator of an update."""

    @property
    def writes(self) -> bool:
        return self.kind is not AccessKind.READ

    @property
    def updates(self) -> bool:
        return self.kind is AccessKind.UPDATE

    @property
    def overwrites(self) -> bool:
        return self.kind is AccessKind.WRITE


@dataclass(frozen=True, eq=False)
class Statement:
    @property
    def expressions(self) -> tuple[Expr, ...]:
        """Those that the statement itself reads."""
        return ()

    @property
    def stores(self) -> tuple[Access, ...]:
        return ()

    @property
    def bodies(self) -> tuple[Body, ...]:
        return ()

    @cached_property
    def accesses(self) -> dict[Buffer, tuple[Access, ...]]:
        """All accesses in and below the statement."""
        found: dict[Buffer, dict[Access, None]] = {}
        reads = (Access(load, AccessKind.READ) for each in self.expressions for load in each.loads)
        for access in (*reads, *self.stores):
            found.setdefault(access.place.buffer, {})[access] = None
        for inner in itertools.chain(*self.bodies):
            for buffer, accesses in inner.accesses.items():
                found.setdefault(buffer, {}).update(dict.fromkeys(accesses))
        return {buffer: tuple(accesses) for buffer, accesses in found.items()}

    @cached_property
    def written(self) -> frozenset[Buffer]:
        return frozenset(b for b, each in self.accesses.items() if any(a.writes for a in each))

    @cached_property
    def may_fail(self) -> bool:
        """Whether it holds a check that can stop the call."""
        places = (access.place for each in self.accesses.values() for access in each)
        return any(place.checked for place in places) or any(
            isinstance(each, Fail) for each in walk((self,))
        )

    @cached_property
    def declared(self) -> frozenset[Buffer]:
        if isinstance(self, Declare):
            return frozenset({self.buffer})
        return frozenset().union(*(inner.declared for inner in itertools.chain(*self.bodies)))

    @cached_property
    def counters(self) -> frozenset[Var]:
        inner = frozenset().union(*(each.counters for each in itertools.chain(*self.bodies)))
        return inner | {self.counter} if isinstance(self, Loop) else inner

    @cached_property
    def exits(self) -> frozenset[Label]:
        """The labels outside the statement that it may jump to."""
        if isinstance(self, Exit):
            return frozenset({self.label})
        inner = frozenset().union(*(each.exits for each in itertools.chain(*self.bodies)))
        return inner - {self.label} if isinstance(self, Block) else inner


Body = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Declare(Statement):
    """A temporary exists from here to the end of the body, and holds no value yet."""

    buffer: Buffer
    shape: tuple[Expr, ...] | None = None
    """That of a dynamic buffer."""

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return self.shape or ()


@dataclass(frozen=True, eq=False)
class Assign(Statement):
    target: Load
    value: Expr
    combine: str | None = None
    """An operator that joins the value to the target, in whatever order is fastest.

    `IN_TURN` marks a value that holds the target already, joined in some way of the user's.
    """
    line: int | None = None

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (*self.target.children, self.value)

    @property
    def stores(self) -> tuple[Access, ...]:
        kind = AccessKind.UPDATE if self.combine else AccessKind.WRITE
        return (Access(self.target, kind, self.combine),)


LoopKind = Literal["serial", "parallel", "reduction"]


@dataclass(frozen=True, eq=False)
class Loop(Statement):
    """Counts from 0 to below `count`, which is worked out once and may be negative.

    The iterations of a parallel loop are independent. Those of a reduction meet only in
    assignments that combine.
    """

    counter: Var
    count: Expr
    body: Body
    kind: LoopKind = "serial"
    line: int | None = None
    is_hull: bool = False
    """Conditions in its body bound every access, and its range only covers theirs."""

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.count,)

    @property
    def bodies(self) -> tuple[Body, ...]:
        return (self.body,)


@dataclass(frozen=True, eq=False)
class If(Statement):
    condition: Expr
    then: Body
    otherwise: Body = ()
    is_variant: bool = False
    """`then` is only a faster form of `otherwise`, which is right for every call."""

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.condition,)

    @property
    def bodies(self) -> tuple[Body, ...]:
        return (self.then, self.otherwise)


@dataclass(frozen=True, eq=False)
class Repeat(Statement):
    """Runs until an `Exit` leaves it."""

    body: Body

    @property
    def bodies(self) -> tuple[Body, ...]:
        return (self.body,)


@dataclass(eq=False)
class Label:
    name: str


@dataclass(frozen=True, eq=False)
class Block(Statement):
    """What an `Exit` jumps to the end of. `break`, `continue` and `return` are all written so."""

    label: Label
    body: Body

    @property
    def bodies(self) -> tuple[Body, ...]:
        return (self.body,)


@dataclass(frozen=True, eq=False)
class Exit(Statement):
    label: Label


@dataclass(frozen=True, eq=False)
class Fail(Statement):
    """Stops the call, since a mask has picked a `masked` read from outside this argument."""

    argument: Buffer
    line: int | None = None


@dataclass(frozen=True, eq=False)
class Prefetch(Statement):
    """A hint, and no access: the place may lie outside its buffer. Only the last passes make it."""

    place: Load


@dataclass(frozen=True)
class Window:
    """The accesses of a loop to one column. Slots follow the levels in the loop's direction."""

    column: Load
    """Its level 0."""
    hindmost: Expr
    """The level furthest behind that a step reaches, in terms of the loop's counter."""
    direction: int
    reads: frozenset[int]
    write: int | None
    """Like `reads`, in slots ahead of `hindmost`."""

    @property
    def halo(self) -> int:
        return max((*self.reads, self.write or 0))

    @property
    def reads_ahead(self) -> bool:
        """Otherwise a step reads only what earlier steps have read or written."""
        return self.halo in self.reads


Schedule = Literal[
    "one_thread",
    "point_per_thread",
    "grid_stride",
    "resident_grid",
    "column_per_thread",
    "warp_per_row",
    "warp_windows",
    "memcpy",
    "strip_call",
]


@dataclass(frozen=True, eq=False)
class Launch(Statement):
    """A GPU kernel, whose `schedule` is explained in `map_threads`. Or a CPU's `strip_call`: a
    loop of calls that the runtime does in SIMD lanes."""

    schedule: Schedule
    depth: int
    """How many loops of its nest are shared among threads."""
    body: Body
    windows: Mapping[Statement, Sequence[Window]] = field(default_factory=dict)

    @property
    def bodies(self) -> tuple[Body, ...]:
        return (self.body,)


@dataclass(frozen=True)
class Binding:
    """A name that C++ code uses: a value, a reference to an element, or a pointer to one."""

    name: str
    to: Expr
    form: Literal["value", "reference", "pointer"]
    written: bool = False


@dataclass(frozen=True, eq=False)
class Native(Statement):
    """C++ code, of the user's or of a library call."""

    code: str
    bindings: tuple[Binding, ...]

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return tuple(binding.to for binding in self.bindings)

    @property
    def stores(self) -> tuple[Access, ...]:
        places = (binding.to for binding in self.bindings if binding.written)
        return tuple(Access(place, AccessKind.WRITE) for place in places if isinstance(place, Load))


@dataclass(frozen=True)
class Function:
    body: Body
    arguments: dict[str, Buffer]
    inputs: dict[str, Var]
    preamble: tuple[str, ...] = ()
    """Includes and definitions that `Native` statements need."""
    libraries: tuple[Literal["blas", "lapack"], ...] = ()
    assured: tuple[Expr, ...] = ()
    """Conditions that the frontend has the guards check on every call."""
    first_line: int = 1
    """The line of the stencil's file that statements count as their line 1."""
    debug_file: str | None = None
    """That file, in a build whose code is to point at it."""
    refuses_empty: bool = False
    """A slice of negative length is an error, as is any index into an empty array.

    Otherwise both only mean an empty domain.
    """
    masked_reads_fit: Var | None = None
    """An input that is 1 where no `masked` read of this call lies outside. Lowering defines it."""


def define(scalar: Load, value: Expr) -> Body:
    return Declare(scalar.buffer), Assign(scalar, value)


def walk(body: Body) -> Iterator[Statement]:
    for statement in body:
        yield statement
        for inner in statement.bodies:
            yield from walk(inner)


def whole(body: Body) -> Statement:
    """The body as one statement, to ask what it accesses."""
    return body[0] if len(body) == 1 else Block(Label("whole"), body)
