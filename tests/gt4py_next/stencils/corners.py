"""Masked reads, and the corners of GT4Py's language. C2E has skip values, and C2V has none."""

import gt4py.next as gtx
from gt4py.next import astype, float64, int32, neighbor_sum, where
from gt4py.next.experimental import as_offset, concat_where

from .mesh import C2E, C2EDim, Cell, Cells, Edges, K, Weights

Vertex = gtx.Dimension("Vertex")
C2V = gtx.FieldOffset("C2V", source=Vertex, target=(Cell, C2EDim))
Koff = gtx.FieldOffset("Koff", source=K, target=(K,))
Column, Levels = gtx.Field[gtx.Dims[K], float64], gtx.Field[gtx.Dims[K], int32]


@gtx.field_operator
def masked_read(a: Column, k: Levels, last: int32) -> Column:
    return where(k < last, a(K + 1), a)


@gtx.scan_operator(axis=K, forward=True, init=0.0)
def total(above: float, x: float) -> float:
    return above + x


@gtx.field_operator
def masked_before_a_scan(a: Column, k: Levels, last: int32) -> Column:
    return total(where(k < last, a(K + 1), a))


@gtx.field_operator
def two_tables(e: Edges, v: gtx.Field[gtx.Dims[Vertex], float64]) -> Cells:
    return neighbor_sum(e(C2E) * v(C2V), axis=C2EDim)


@gtx.field_operator
def sparse_sum(weights: Weights) -> Cells:
    return neighbor_sum(weights, axis=C2EDim)


@gtx.field_operator
def root(n: Levels) -> Column:
    return astype(n**0.5, float64)


@gtx.field_operator
def halved(n: Levels) -> Levels:
    return n / 2


@gtx.field_operator
def _scan_behind_offset(a: Column, by: Levels) -> tuple[Column, Column]:
    summed = total(a)
    return summed, summed(as_offset(Koff, by))


@gtx.program
def scan_behind_offset(a: Column, by: Levels, plain: Column, moved: Column):
    _scan_behind_offset(a, by, out=(plain, moved), domain={K: (1, 4)})


@gtx.scan_operator(axis=K, forward=False, init=1.0)
def _upwards(below: float, under: float, own: float, over: float) -> float:
    return 0.5 * below + under - 2.0 * own + 4.0 * over


@gtx.field_operator
def scan_of_three_levels(a: Column, b: Column) -> Column:
    ratio = a / b
    return _upwards(ratio(K + 1), ratio, ratio(K - 1))


@gtx.field_operator
def _updated_in_part(a: Column, old: Column, below: bool, above: bool) -> Column:
    inner = concat_where(K < 3, 2.0 * a, old) if below else old
    return concat_where(K >= 1, inner, old + a if above else old)


@gtx.program
def update_in_part(a: Column, out: Column, below: bool, above: bool):
    _updated_in_part(a, out, below, above, out=out)
