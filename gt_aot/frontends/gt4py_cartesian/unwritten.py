"""Finds reads of temporaries where nothing wrote them.

The stencil is run on a small domain, on marks in place of numbers: a point's mark says which such
read its value came from. An assignment under a condition on data counts as made.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gt4py.cartesian.gtc.common import LoopOrder
from numpy.typing import NDArray

from gt_aot.frontends.gt4py_cartesian import footprints
from gt_aot.frontends.gt4py_cartesian.footprints import Bound, Footprint
from gt_aot.frontends.gt4py_cartesian.stages import Access, Plan, Sweep, accesses_in

_UNWRITTEN, _CLEAN = -1, 0
_FARTHEST_REGION = 16
"""A region that lies further outside the domain is one that the model has switched off."""

_Marks = NDArray[np.int32]


@dataclass(frozen=True)
class UnwrittenRead:
    access: Access
    sweep: Sweep
    output: str | None
    """One that its value can reach."""
    leaves_the_domain: bool
    """It reads above the first level or below the last, where the `numpy` backend raises."""


def reads_of(plan: Plan, arguments: Mapping[str, Any]) -> list[UnwrittenRead]:
    """Those that can reach an output, or that leave the domain. `arguments` has `FieldInfo`s."""
    steps = [(sweep, list(footprints.of_sweep(sweep))) for sweep in plan.sweeps]
    run = _Run([each for _, own in steps for each in own], plan, arguments)
    for sweep, own in steps:
        run.sweep(sweep, own)
    return list(run.findings())


class _Run:
    def __init__(self, steps: list[Footprint], plan: Plan, arguments: Mapping[str, Any]) -> None:
        self._plan, self._arguments = plan, arguments
        self._sizes: list[int] = []
        self._rims: list[int] = []
        self._halos: list[int] = []
        for axis in range(3):
            ends = (abs(bound.offset) for step in steps for bound in step.box[axis])
            rim = max((x for x in ends if axis == 2 or x <= _FARTHEST_REGION), default=0)
            accesses = (x for step in steps for x in (*step.reads, step.write) if x)
            shift = max((abs(each.offset[axis] or 0) for each in accesses), default=0)
            self._sizes.append(2 * (rim + shift) + 1)
            self._rims.append(rim if axis < 2 else 0)
            self._halos.append(self._rims[-1] + shift)
        self._marks: dict[str, _Marks] = {}
        self._culprits: dict[int, tuple[Access, Sweep]] = {}
        self._numbers: dict[int, int] = {}
        self._leaving: set[int] = set()

    def sweep(self, sweep: Sweep, steps: list[Footprint]) -> None:
        first, end = (self._index(Bound.of(each), 2) for each in (sweep.start, sweep.end))
        parts = [slice(first, end)]
        if not sweep.is_parallel:
            parts = [slice(level, level + 1) for level in range(first, end)]
        for levels in parts[:: -1 if sweep.order == LoopOrder.BACKWARD else 1]:
            for step in steps:
                self._step(step, sweep, levels)

    def findings(self) -> Iterator[UnwrittenRead]:
        outputs = (name for name in self._marks if name in self._arguments)
        reached = {int(x): name for name in outputs for x in np.unique(self._marks[name]) if x > 0}
        for number in sorted(reached.keys() | self._leaving):
            yield UnwrittenRead(
                *self._culprits[number], reached.get(number), number in self._leaving
            )

    def _step(self, step: Footprint, sweep: Sweep, levels: slice) -> None:
        plane = (slice(*(self._index(x, axis) for x in step.box[axis])) for axis in range(2))
        box = (*plane, levels)
        if step.write is None or any(each.start >= each.stop for each in box):
            return
        tests = (accesses_in(condition) for condition, _ in step.conditions)
        result = np.zeros([each.stop - each.start for each in box], np.int32)
        for access in itertools.chain(step.reads, *tests):
            if None not in access.offset and self._is_followed(access.name):
                np.maximum(result, self._read(access, sweep, box), out=result)
        if result.any() or self._is_followed(step.write.name):
            target = self._part(step.write, box)
            if target.shape != result.shape:
                result = result.max(axis=2, keepdims=True)
            if step.conditions or step.write.node.data_index or None in step.write.offset:
                result = np.maximum(result, target)
            target[...] = result

    def _is_followed(self, name: str) -> bool:
        return name in self._marks or name not in self._arguments

    def _read(self, access: Access, sweep: Sweep, box: tuple[slice, ...]) -> _Marks:
        marks = self._part(access, box)
        if marks.min() != _UNWRITTEN:
            return marks
        if any(sweep.limits):  # only the call knows its levels
            return np.maximum(marks, _CLEAN)
        number = self._numbers.setdefault(id(access.node), len(self._numbers) + 1)
        self._culprits[number] = (access, sweep)
        if self._has_levels(access.name):
            shift, halo = access.offset[2] or 0, self._halos[2]
            if box[2].start + shift < halo or box[2].stop + shift > halo + self._sizes[2]:
                self._leaving.add(number)
        return np.where(marks == _UNWRITTEN, number, marks)

    def _part(self, access: Access, box: tuple[slice, ...]) -> _Marks:
        name = access.name
        if name not in self._marks:
            shape = [size + 2 * halo for size, halo in zip(self._sizes, self._halos, strict=True)]
            start = _CLEAN if name in self._arguments else _UNWRITTEN
            depth = shape[2] if self._has_levels(name) else 1
            self._marks[name] = np.full((*shape[:2], depth), start, np.int32)
        i, j, k = (
            slice(None) if shift is None else slice(each.start + shift, each.stop + shift)
            for each, shift in zip(box, access.offset, strict=True)
        )
        return self._marks[name][i, j, k if self._has_levels(name) else slice(None)]

    def _has_levels(self, name: str) -> bool:
        if name in self._arguments:
            return "K" in self._arguments[name].axes
        temporary = self._plan.temporaries.get(name)
        return temporary is None or "K" in temporary.reach

    def _index(self, bound: Bound, axis: int) -> int:
        """In the arrays of marks."""
        size, rim = self._sizes[axis], self._rims[axis]
        return self._halos[axis] + min(max(bound.offset + size * bound.from_end, -rim), size + rim)
