import os

import gt4py.next as gtx
from gt4py.eve.utils import FrozenNamespace

K = gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
Column = gtx.Field[gtx.Dims[K], getattr(gtx, os.environ.get("REAL", "float64"))]
CONSTANTS = FrozenNamespace(weight=float(os.environ.get("WEIGHT", 2)))


@gtx.field_operator(backend=gtx.gtfn_cpu)
def squared(a: Column) -> Column:
    return a * a


@gtx.scan_operator(axis=K, forward="BACKWARD" not in os.environ, init=0.0)
def total(above: float, x: float) -> float:
    return above + CONSTANTS.weight * x


@gtx.program(backend=gtx.gtfn_cpu)
def accumulate(a: Column, out: Column):
    total(a, out=out)


@gtx.program(backend=gtx.gtfn_cpu)
def unbuilt(a: Column, out: Column):
    squared(a, out=out)
