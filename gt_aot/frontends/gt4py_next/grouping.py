"""Which outputs of a statement share a loop nest.

Those with one domain always do. Those whose domains differ by a halo or by a few levels do too, if
they read a field in common: the nest runs over the hull, and each output is guarded by its domain.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gt_aot.frontends.gt4py_next import scheduling, terms
from gt_aot.frontends.gt4py_next.arguments import Arguments
from gt_aot.frontends.gt4py_next.fields import Field, Stored
from gt_aot.frontends.gt4py_next.nests import Box
from gt_aot.frontends.gt4py_next.regions import Span
from gt_aot.frontends.gt4py_next.statements import Output
from gt_aot.frontends.gt4py_next.terms import Term
from gt_aot.ir import inequalities, linear

_BEYOND_ANY_INDEX = 1 << 61


@dataclass(frozen=True)
class Group:
    box: Box
    outputs: tuple[Output, ...]

    @property
    def targets(self) -> set[Stored]:
        return {each.target for each in self.outputs}

    @functools.cached_property
    def streamed(self) -> set[Field]:
        """The arguments that it reads, and that are as large as its outputs."""
        fields = terms.operands_first([each.value for each in self.outputs])
        return {x for x in fields if isinstance(x, Stored) and x.dimensions == self.box.keys()}


def by_domain(outputs: Iterable[Output]) -> list[Group]:
    found: dict[tuple[tuple[str, Span], ...], list[Output]] = {}
    for output in outputs:
        found.setdefault(tuple(output.box.items()), []).append(output)
    return [Group(each[0].box, tuple(each)) for each in found.values()]


def fused(groups: Iterable[Group], arguments: Arguments) -> list[Group]:
    clusters = [[each] for each in groups]
    while pair := next((x for x in itertools.combinations(clusters, 2) if _pays(*x)), None):
        pair[0].extend(pair[1])
        clusters = [each for each in clusters if each is not pair[1]]
    return [_over_hull(each, arguments) if len(each) > 1 else each[0] for each in clusters]


def are_disjoint(one: Box, other: Box) -> bool:
    """Whether they have no point in common, in any call."""

    def ends_before(first: Span, second: Span) -> bool:
        if first.stop is None or second.start is None:
            return False
        gap = linear.sub(*map(scheduling.expression, (second.start, first.stop)))
        return inequalities.proves(inequalities.ALWAYS, gap)

    return any(ends_before(one[x], other[x]) or ends_before(other[x], one[x]) for x in one)


def _pays(ones: Sequence[Group], others: Sequence[Group]) -> bool:
    pairs = list(itertools.product(ones, others))
    return any(one.streamed & other.streamed for one, other in pairs) and all(
        one.targets.isdisjoint(other.targets) and may_overlap_mostly(one.box, other.box)
        for one, other in pairs
    )


def may_overlap_mostly(one: Box, other: Box) -> bool:
    if one.keys() != other.keys():
        return False
    spans = [*one.values(), *other.values()]
    differing = (box[name] for name in one if one[name] != other[name] for box in (one, other))
    return (
        all(terms.is_formula(end) for span in spans for end in span.ends)
        and not any(terms.subtract(*span.ends).operator == "constant" for span in differing)
        and not are_disjoint(one, other)
    )


def _over_hull(cluster: Sequence[Group], arguments: Arguments) -> Group:
    outputs = tuple(output for each in cluster for output in each.outputs)
    return Group(hull([each.box for each in cluster], arguments, "outputs"), outputs)


def hull(boxes: Sequence[Box], arguments: Arguments, label: str) -> Box:
    def outermost(name: str, end: int) -> Term:
        """An empty domain may lie anywhere, so it does not count."""
        nothing = terms.constant(-_BEYOND_ANY_INDEX if end else _BEYOND_ANY_INDEX)
        ends = (terms.apply("select", _has_points(x), x[name].ends[end], nothing) for x in boxes)
        return terms.extreme("max" if end else "min", ends)

    def around(name: str) -> Span:
        if all(box[name] == boxes[0][name] for box in boxes):
            return boxes[0][name]
        start = arguments.settled(outermost(name, 0), f"{label}_{name}_start")
        stop = terms.extreme("max", (outermost(name, 1), start))
        return Span(start, arguments.settled(stop, f"{label}_{name}_stop"))

    return {name: around(name) for name in boxes[0]}


def narrower_spans(box: Box, around: Box) -> Box:
    """Those that a loop over the hull `around` must check before it stores."""
    return {name: span for name, span in box.items() if span != around[name]}


def _has_points(box: Box) -> Term:
    return terms.apply("and", *(terms.apply("<", *span.ends) for span in box.values()))
