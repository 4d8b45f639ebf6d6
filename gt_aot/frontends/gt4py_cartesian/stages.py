"""Groups a stencil's statements into stages: those that can run together, point by point."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gt4py.cartesian.gtc import common, oir

from gt_aot.errors import StencilError

AXES = ("I", "J", "K")

Node = Any
Reach = tuple[int, int]
"""Offsets from the domain's start and from its end."""


@dataclass(frozen=True)
class Access:
    name: str
    offset: tuple[int, int, int | None]
    """None for a level that is worked out at run time."""
    writes: bool
    is_certain: bool
    """It lies in no branch, region or loop."""
    node: Node


@dataclass
class Stage:
    extent: tuple[Reach, Reach]
    statements: list[Node]
    accesses: list[Access]


@dataclass
class Sweep:
    """The stages of one interval. In a parallel sweep, each ends before the next starts."""

    order: common.LoopOrder
    start: common.AxisBound
    end: common.AxisBound
    line: int
    """Counted from the `def`."""
    limits: tuple[str | None, str | None] = (None, None)
    """The scalars that give its start or its end. That bound is then the domain's own."""
    stages: list[Stage] = field(default_factory=list)

    @property
    def is_parallel(self) -> bool:
        return bool(self.order == common.LoopOrder.PARALLEL)


@dataclass(frozen=True)
class Temporary:
    dtype: str
    reach: Mapping[str, Reach]
    data_dimensions: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    sweeps: list[Sweep]
    temporaries: Mapping[str, Temporary]
    """Those that carry values from one point or stage to another. The rest are local variables."""
    source: Sequence[str]
    """The stencil's lines, from the `def` on."""

    def line_of(self, access: Node, sweep: Sweep) -> int:
        """In an inlined function, GT4Py counts from that function's start: use the sweep's line."""
        line = int(access.loc.line) if access.loc else 0
        is_own = sweep.line <= line <= len(self.source)
        return line if is_own and readable(access.name) in self.source[line - 1] else sweep.line


def plan(
    stencil: Node, extents: Mapping[int, Any], levels: Mapping[str, Reach], source: Sequence[str]
) -> Plan:
    sweeps: list[Sweep] = []
    for loop in stencil.vertical_loops:
        for section in loop.sections:
            ends, line = section.interval, section.loc.line if section.loc else 1
            limits = (_scalar_in(ends.start, stencil), _scalar_in(ends.end, stencil))
            start = common.AxisBound.start() if limits[0] else ends.start
            end = common.AxisBound.end() if limits[1] else ends.end
            sweep = Sweep(loop.loop_order, start, end, line, limits)
            if not (sweeps and _continues(sweeps[-1], sweep)):
                sweeps.append(sweep)
            for execution in section.horizontal_executions:
                along_i, along_j = (tuple(map(int, each)) for each in extents[id(execution)])
                for statement in execution.body:
                    _add(sweeps[-1], statement, (along_i, along_j))

    uses: defaultdict[str, list[tuple[Stage, list[Access]]]] = defaultdict(list)
    for stage in (stage for sweep in sweeps for stage in sweep.stages):
        for name in {each.name for each in stage.accesses}:
            uses[name].append((stage, [each for each in stage.accesses if each.name == name]))
    levels = _with_limited_sweeps(levels, sweeps)
    temporaries = {
        str(each.name): _temporary(each, uses[each.name], levels.get(each.name, (0, 0)))
        for each in stencil.declarations
        if not _is_local(each, [accesses for _, accesses in uses[each.name]])
    }
    return Plan(sweeps, temporaries, source)


def axes_of(declaration: Node) -> tuple[str, ...]:
    return tuple(axis for axis, has in zip(AXES, declaration.dimensions, strict=True) if has)


def dtype_of(node: Node) -> str:
    return str(node.dtype.name.lower())


def readable(name: str) -> str:
    """Without the parts that GT4Py makes of addresses and hashes, which differ from run to run."""
    stem = name.partition("__")[0].rstrip("0123456789_")
    return stem if stem.isascii() and stem[:1].isalpha() else "value"


def is_else(node: Node, previous: Node) -> bool:
    """GT4Py writes both branches as masks. Its mask is one node, and no branch assigns to it."""
    return (
        isinstance(node, oir.MaskStmt)
        and isinstance(previous, oir.MaskStmt)
        and isinstance(node.mask, oir.UnaryOp)
        and node.mask.op == common.UnaryOperator.NOT
        and node.mask.expr is previous.mask
    )


def _scalar_in(bound: Node, stencil: Node) -> str | None:
    if isinstance(bound, common.AxisBound):
        return None
    name = str(bound.offset.name)
    scalars = (each for each in stencil.params if isinstance(each, oir.ScalarDecl))
    if not any(each.name == name and "int" in dtype_of(each) for each in scalars):
        raise StencilError(
            f"an interval ends at `{name}`, which is no integer parameter. "
            f"Use a fixed interval, with `if K < {name}` inside it"
        )
    return name


def _with_limited_sweeps(levels: Mapping[str, Reach], sweeps: list[Sweep]) -> dict[str, Reach]:
    """GT4Py leaves an interval that a scalar ends out of the levels that a temporary needs."""
    wider = dict(levels)
    stages = (stage for sweep in sweeps if any(sweep.limits) for stage in sweep.stages)
    for access in (each for stage in stages for each in stage.accesses):
        (before, after), shift = wider.get(access.name, (0, 0)), access.offset[2] or 0
        wider[access.name] = (max(before, -shift), max(after, shift))
    return wider


def _continues(last: Sweep, sweep: Sweep) -> bool:
    same_levels = (last.start, last.end, last.limits) == (sweep.start, sweep.end, sweep.limits)
    return last.is_parallel and sweep.is_parallel and same_levels


def _add(sweep: Sweep, statement: Node, extent: Any) -> None:
    accesses = list(accesses_in(statement))
    if name := _hazard(accesses, sweep):
        for part in _one_by_one(statement, name):
            _add(sweep, part, extent)
        return
    last = sweep.stages[-1] if sweep.stages else None
    if last and last.extent == extent and not _hazard(last.accesses + accesses, sweep):
        last.statements.append(statement)
        last.accesses += accesses
    else:
        sweep.stages.append(Stage(extent, [statement], accesses))


def _hazard(accesses: list[Access], sweep: Sweep) -> str | None:
    """A field that one point writes and another one, running beside it, touches."""
    written = {each.name for each in accesses if each.writes}
    levels: dict[str, int | None] = {}
    for each in (each for each in accesses if each.name in written):
        i, j, k = each.offset
        if i or j or (sweep.is_parallel and (k is None or levels.setdefault(each.name, k) != k)):
            return each.name
    return None


def _one_by_one(statement: Node, name: str) -> Iterator[Node]:
    """GTScript runs each statement of a branch over the whole plane before the next one."""
    if not isinstance(statement, oir.MaskStmt | oir.HorizontalRestriction):
        raise StencilError(
            f"one statement or `while` loop writes `{name}` and touches it at another point, so "
            "the result would depend on the order of the points. Write to a temporary first"
        )
    parts = statement.body if len(statement.body) > 1 else _one_by_one(statement.body[0], name)
    return (type(statement)(mask=statement.mask, body=[part]) for part in parts)


def accesses_in(node: Node, is_certain: bool = True, writes: bool = False) -> Iterator[Access]:
    if isinstance(node, oir.AssignStmt):
        yield from accesses_in(node.right, is_certain)
        yield from accesses_in(node.left, is_certain, writes=True)
    elif isinstance(node, oir.FieldAccess):
        is_fixed = isinstance(node.offset, common.CartesianOffset)
        for index in (*node.data_index, *([] if is_fixed else [node.offset.k])):
            yield from accesses_in(index, is_certain)
        offset = (node.offset.i, node.offset.j, node.offset.k) if is_fixed else (0, 0, None)
        yield Access(str(node.name), offset, writes, is_certain, node)
    elif isinstance(node, oir.Stmt | oir.Expr):
        for child in node.iter_children_values():
            for each in child if isinstance(child, list) else [child]:
                yield from accesses_in(each, False)


def _is_local(declaration: Node, by_stage: list[list[Access]]) -> bool:
    if not all(declaration.dimensions) or declaration.data_dims:
        return False
    if any(each.offset != (0, 0, 0) for accesses in by_stage for each in accesses):
        return False
    return len(by_stage) == 1 or all(first.writes and first.is_certain for first, *_ in by_stage)


def _temporary(
    declaration: Node, uses: list[tuple[Stage, list[Access]]], levels: Reach
) -> Temporary:
    reach = {"K": (-max(levels[0], 0), max(levels[1], 0))}
    for number, axis in enumerate(AXES[:2]):
        ends = [
            (stage.extent[number][0] + shift, stage.extent[number][1] + shift)
            for stage, accesses in uses
            for shift in (each.offset[number] or 0 for each in accesses)
        ]
        reach[axis] = (min([0, *(each[0] for each in ends)]), max([0, *(each[1] for each in ends)]))
    data_dimensions = tuple(map(int, declaration.data_dims))
    own = {axis: reach[axis] for axis in axes_of(declaration)}
    return Temporary(dtype_of(declaration), own, data_dimensions)
