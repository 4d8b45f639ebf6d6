"""Temporaries that gather the same elements share a loop nest, as two parts of a gradient do.

Each is stored wherever its own operands have values, so their boxes agree as a rule, but not by
construction. The nest runs over the hull, and each store is guarded by its box.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from gt_aot.frontends.gt4py_next import grouping
from gt_aot.frontends.gt4py_next.arguments import Arguments
from gt_aot.frontends.gt4py_next.nests import Nest


def fused(nests: Sequence[Nest], arguments: Arguments) -> list[Nest]:
    """Only the nests ahead of the first output move, since until then no input changes."""

    def fills_temporaries(nest: Nest) -> bool:
        return not any(place.value in arguments.fields for place, _ in nest.stores)

    ahead = list(itertools.takewhile(fills_temporaries, nests))
    clusters: list[list[Nest]] = []
    for nest in ahead:
        if cluster := _cluster_for(nest, clusters):
            cluster.append(nest)
        else:
            clusters.append([nest])
    return [*(_over_hull(each, arguments) for each in clusters), *nests[len(ahead) :]]


def _cluster_for(nest: Nest, clusters: Sequence[list[Nest]]) -> list[Nest] | None:
    """The nest cannot move up to or past one whose results it reads."""
    read = {load.value for load in nest.loads}
    for cluster in reversed(clusters):
        if any(place.value in read for each in cluster for place, _ in each.stores):
            break
        if _are_siblings(cluster[0], nest):
            return cluster
    return None


def _are_siblings(one: Nest, other: Nest) -> bool:
    if any(each.recurrence or each.masked or each.guards for each in (one, other)):
        return False
    return (
        one.conditions == other.conditions
        and any(x.is_gather and not x.value.is_table for x in {*one.loads} & {*other.loads})
        and grouping.may_overlap_mostly(one.box, other.box)
    )


def _over_hull(cluster: Sequence[Nest], arguments: Arguments) -> Nest:
    first = cluster[0]
    if len(cluster) == 1:
        return first
    box = grouping.hull([each.box for each in cluster], arguments, "temporaries")
    guards = {
        place: own
        for each in cluster
        for place, _ in each.stores
        if (own := grouping.narrower_spans(each.box, box))
    }
    stores = tuple(store for each in cluster for store in each.stores)
    return Nest(box, stores, first.line, first.conditions, guards=guards)
