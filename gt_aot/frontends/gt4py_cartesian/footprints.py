"""The assignments of a stencil in the order of the `numpy` backend, each with where it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from gt4py.cartesian.gtc import common, oir

from gt_aot.frontends.gt4py_cartesian.stages import Access, Node, Sweep, accesses_in


class Bound(NamedTuple):
    """An index along one axis. Bounds are in their order on any domain that is large enough."""

    from_end: bool
    offset: int

    @classmethod
    def of(cls, bound: Node) -> Bound:
        return cls(bound.level == common.LevelMarker.END, int(bound.offset))

    def shifted(self, amount: int) -> Bound:
        return Bound(self.from_end, self.offset + amount)


Box = tuple[tuple[Bound, Bound], ...]
"""For each of I, J and K, a start and a stop."""


@dataclass(frozen=True)
class Footprint:
    """Of one assignment, or of the condition of an `if` or a `while`."""

    box: Box
    reads: tuple[Access, ...] = ()
    write: Access | None = None
    conditions: tuple[tuple[Node, bool], ...] = ()
    """The masks around it, each with the value that lets it run."""
    loops: tuple[Node, ...] = ()
    """The `while` loops around it."""
    changes_nothing: bool = False
    """It is `q = q`, which a model writes to tell GT4Py that `q` is an output."""


def of_sweep(sweep: Sweep) -> Iterator[Footprint]:
    levels = (Bound.of(sweep.start), Bound.of(sweep.end))
    for stage in sweep.stages:
        plane = ((Bound(False, first), Bound(True, beyond)) for first, beyond in stage.extent)
        yield from _footprints(stage.statements, Footprint((*plane, levels)))


def _footprints(nodes: list[Node], around: Footprint) -> Iterator[Footprint]:
    for node in nodes:
        if isinstance(node, oir.AssignStmt):
            *reads, write = accesses_in(node)
            is_idle = _is_whole_point(node.left) and _is_whole_point(node.right)
            is_idle = is_idle and node.left.name == node.right.name
            yield replace(around, reads=tuple(reads), write=write, changes_nothing=is_idle)
        elif isinstance(node, oir.HorizontalRestriction):
            plane = map(_restricted, around.box, (node.mask.i, node.mask.j))
            yield from _footprints(node.body, replace(around, box=(*plane, around.box[2])))
        elif isinstance(node, oir.MaskStmt):
            is_negated = isinstance(node.mask, oir.UnaryOp) and node.mask.op.value == "not"
            condition = (node.mask.expr, False) if is_negated else (node.mask, True)
            yield replace(around, reads=tuple(accesses_in(node.mask)))
            yield from _footprints(
                node.body, replace(around, conditions=(*around.conditions, condition))
            )
        elif isinstance(node, oir.While):
            inside = replace(around, loops=(*around.loops, node))
            yield replace(inside, reads=tuple(accesses_in(node.cond)))
            inside = replace(inside, conditions=(*inside.conditions, (node.cond, True)))
            yield from _footprints(node.body, inside)


def _is_whole_point(node: Node) -> bool:
    if not isinstance(node, oir.FieldAccess) or node.data_index:
        return False
    return [each.offset for each in accesses_in(node)] == [(0, 0, 0)]


def _restricted(extent: tuple[Bound, Bound], interval: Node) -> tuple[Bound, Bound]:
    """Of two bounds from different ends, the region's is kept: the box stays a superset."""

    def tighter(own: Bound, given: Node, choose: Callable[[Bound, Bound], Bound]) -> Bound:
        if given is None:
            return own
        bound = Bound.of(given)
        return choose(own, bound) if bound.from_end == own.from_end else bound

    return tighter(extent[0], interval.start, max), tighter(extent[1], interval.end, min)
