"""Which input may be the same field as which output: none of its points is read once written.

That follows from the order of the `numpy` backend, which runs one assignment at a time over a whole
plane, or over all levels in a parallel computation. The points of one assignment have no order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from gt4py.cartesian.gtc import common, oir

from gt_aot.frontends.gt4py_cartesian import footprints
from gt_aot.frontends.gt4py_cartesian.analysis import Analysis
from gt_aot.frontends.gt4py_cartesian.footprints import Bound, Footprint
from gt_aot.frontends.gt4py_cartesian.stages import AXES, Access, Node, Sweep, accesses_in, dtype_of
from gt_aot.frontends.gt4py_cartesian.statements import Point
from gt_aot.frontends.program import Alias
from gt_aot.ir import linear, values
from gt_aot.ir.nodes import Expr

_Sizes = frozenset[tuple[str, int]]
"""The domain has at least so many points along one of these axes."""


@dataclass(frozen=True)
class _Use:
    sweep: Sweep
    position: int
    """Of its assignment in the whole stencil."""
    footprint: Footprint
    access: Access

    def span(self, axis: str) -> tuple[Bound, Bound] | None:
        """None where it may reach any level."""
        number = AXES.index(axis)
        offset, (start, stop) = self.access.offset[number], self.footprint.box[number]
        return None if offset is None else (start.shifted(offset), stop.shifted(offset))


def aliases(analysis: Analysis, domain: Point) -> Iterator[Alias]:
    reads, writes = _uses(analysis)
    fields = analysis.arguments.field_info
    for output, info in fields.items():
        for name, other in fields.items() if writes[output] else ():
            is_alike = (info.axes, info.data_dims, info.dtype) == (
                other.axes,
                other.data_dims,
                other.dtype,
            )
            if is_alike and reads[name] and not writes[name]:
                pairs = [(write, read) for write in writes[output] for read in reads[name]]
                if found := _sizes_that_keep_apart(pairs, info.axes):
                    yield Alias(output, name, _condition(found[0], domain), is_disjoint=found[1])


def _uses(analysis: Analysis) -> tuple[dict[str, list[_Use]], dict[str, list[_Use]]]:
    reads, writes = defaultdict[str, list[_Use]](list), defaultdict[str, list[_Use]](list)
    found = ((sweep, x) for sweep in analysis.plan.sweeps for x in footprints.of_sweep(sweep))
    for position, (sweep, footprint) in enumerate(found):
        is_empty = any(a.from_end == b.from_end and a >= b for a, b in footprint.box)
        if is_empty or footprint.changes_nothing:
            continue
        for access in (*footprint.reads, *filter(None, [footprint.write])):
            uses = writes if access.writes else reads
            uses[access.name].append(_Use(sweep, position, footprint, access))
    return reads, writes


def _sizes_that_keep_apart(
    pairs: list[tuple[_Use, _Use]], axes: tuple[str, ...]
) -> tuple[set[_Sizes], bool] | None:
    """What a domain needs for no read to follow a write, and whether none then even meets one."""
    needed: set[_Sizes] = set()
    is_disjoint = True
    for write, read in pairs:
        apart = _apart(write, read, axes)
        if apart is None:
            continue
        if not _may_follow(read, write, axes):
            is_disjoint = False
        elif apart:
            needed.add(apart)
        else:
            return None
    return needed, is_disjoint


def _apart(write: _Use, read: _Use, axes: tuple[str, ...]) -> _Sizes | None:
    """The sizes on which the two share no element. None where they never do."""
    for one, other in zip(write.access.node.data_index, read.access.node.data_index, strict=True):
        are_literals = isinstance(one, oir.Literal) and isinstance(other, oir.Literal)
        if are_literals and one.value != other.value:
            return None
    sizes = set()
    for axis in axes:
        spans = write.span(axis), read.span(axis)
        for lower, upper in (spans, spans[::-1]):
            if lower is None or upper is None:
                continue
            stop, start = lower[1], upper[0]
            if stop.from_end == start.from_end and stop <= start:
                return None
            if start.from_end and not stop.from_end:
                sizes.add((axis, stop.offset - start.offset))
    return frozenset(sizes)


def _may_follow(read: _Use, write: _Use, axes: tuple[str, ...]) -> bool:
    """Whether the read may come after the write, or beside it, where they meet in an element."""
    if read.sweep is not write.sweep:
        return read.position > write.position
    if not read.sweep.is_parallel:
        read_level, written_level = read.access.offset[2], write.access.offset[2]
        if "K" not in axes or read_level is None or written_level is None:
            return True
        if read_level != written_level:
            is_forward = read.sweep.order == common.LoopOrder.FORWARD
            return bool((read_level < written_level) == is_forward)
    shared = (x for x in read.footprint.loops if any(x is y for y in write.footprint.loops))
    if not all(_steps_through_data(loop, read.access, write.access) for loop in shared):
        return True
    is_same_point = read.access.offset == write.access.offset and None not in read.access.offset
    if read.position <= write.position:
        return read.position == write.position and not is_same_point
    return not is_same_point or not any(
        mask is other and truth != other_truth
        for mask, truth in read.footprint.conditions
        for other, other_truth in write.footprint.conditions
    )


def _steps_through_data(loop: Node, read: Access, write: Access) -> bool:
    """Whether each pass has its own element of a data dimension, as with `q[0, 0, 0][n]`."""
    step = loop.body[-1]
    if not isinstance(step, oir.AssignStmt) or not isinstance(step.right, oir.BinaryOp):
        return False

    def is_counter(node: Node) -> bool:
        node = _uncast(node)
        is_here = isinstance(node, oir.FieldAccess) and next(accesses_in(node)).offset == (0, 0, 0)
        return is_here and node.name == step.left.name and not node.data_index

    amount = _uncast(step.right.right)
    indices = zip(read.node.data_index, write.node.data_index, strict=True)
    return (
        step.right.op.value in ("+", "-")
        and is_counter(step.right.left)
        and isinstance(amount, oir.Literal)
        and "int" in dtype_of(step.left)
        and abs(float(amount.value)) >= 1
        and sum(x.writes and x.name == step.left.name for x in accesses_in(loop)) == 1
        and read.offset[:2] == write.offset[:2]
        and any(is_counter(one) and is_counter(other) for one, other in indices)
    )


def _uncast(node: Node) -> Node:
    return _uncast(node.expr) if isinstance(node, oir.Cast) else node


def _condition(needed: set[_Sizes], domain: Point) -> Expr | None:
    def implies(sizes: _Sizes, other: _Sizes) -> bool:
        return all(any(x == axis and least >= y for x, y in other) for axis, least in sizes)

    strongest = (x for x in needed if not any(y != x and implies(y, x) for y in needed))
    clauses = [
        values.apply("or", *(values.apply(">=", domain[x], linear.integer(n)) for x, n in sizes))
        for sizes in sorted(map(sorted, strongest))
    ]
    return values.apply("and", *clauses) if clauses else None
