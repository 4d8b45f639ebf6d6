"""Makes scalar parameters of the externals that vary at run time.

GT4Py's parser copies an external's value into the tree. It is given a marker instead, which
carries the parameter's name to each place where the value would have gone.
"""

from __future__ import annotations

import inspect
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from gt4py.cartesian import gtscript

from gt_aot.frontends.gt4py_cartesian.definition import Definition
from gt_aot.runtime.python.gtscript_externals import is_far
from gt_aot.runtime.python.gtscript_source import follow
from gt_aot.signature import Scalar


@dataclass(frozen=True)
class Varying:
    key: str
    parameter: Scalar
    """For an edge, whether the domain has it."""
    marker: Any


class EdgeOffset(int):
    """The offset of a region's bound."""

    parameter: str

    @classmethod
    def of(cls, parameter: str, value: int) -> EdgeOffset:
        offset = cls(value)
        offset.parameter = parameter
        return offset

    def __add__(self, other: int) -> EdgeOffset:
        return self.of(self.parameter, int(self) + other)

    def __sub__(self, other: int) -> EdgeOffset:
        return self + -other

    __radd__ = __add__


class _Real(float):
    """GT4Py makes a literal of its text and its `dtype`. Used in any other way, it is a NaN."""

    parameter: str
    dtype: np.dtype[Any]

    def __str__(self) -> str:
        return self.parameter


def of(definition: Definition) -> list[Varying]:
    taken = set(inspect.signature(definition.function).parameters)
    found = []
    for key in sorted(definition.survey.varying):
        if is_far(definition.survey.externals[key]):
            continue
        name = f"external_{key.replace('.', '_')}"
        while name in taken:
            name += "_"
        taken.add(name)
        value = follow(definition.externals, tuple(key.split(".")))
        if isinstance(value, gtscript.AxisIndex):
            edge = gtscript.AxisIndex(value.axis, value.index, EdgeOffset.of(name, value.offset))
            found.append(Varying(key, Scalar(name, "bool", True), edge))
        else:
            real = _Real(math.nan)
            usual = getattr(value, "dtype", f"float{definition.precision[1]}")
            real.parameter, real.dtype = name, np.dtype(definition.dtypes.get(type(value), usual))
            scalar = Scalar(name, str(real.dtype), real.dtype.type(value).item())
            found.append(Varying(key, scalar, real))
    return found
