"""Three kernels of a finite-volume model, and a call with many arguments."""

import gt4py.next as gtx
from gt4py.next import int32, neighbor_sum, where

Cell, Edge = gtx.Dimension("Cell"), gtx.Dimension("Edge")
K = gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
E2CDim = gtx.Dimension("E2C", gtx.DimensionKind.LOCAL)
C2EDim = gtx.Dimension("C2E", gtx.DimensionKind.LOCAL)
E2C = gtx.FieldOffset("E2C", source=Cell, target=(Edge, E2CDim))
C2E = gtx.FieldOffset("C2E", source=Edge, target=(Cell, C2EDim))

Cells = gtx.Field[gtx.Dims[Cell, K], float]
Edges = gtx.Field[gtx.Dims[Edge, K], float]
Weights = gtx.Field[gtx.Dims[Cell, C2EDim], float]


@gtx.field_operator
def _advect(q: Cells, flow: Edges, weights: Weights) -> Cells:
    flux = flow * where(flow > 0.0, q(E2C[0]), q(E2C[1]))
    return q - 0.01 * neighbor_sum(weights * flux(C2E), axis=C2EDim)


@gtx.program
def advect(q: Cells, flow: Edges, weights: Weights, out: Cells, cells: int32, levels: int32):
    _advect(q, flow, weights, out=out, domain={Cell: (0, cells), K: (0, levels)})


@gtx.field_operator
def _laplacian(q: Cells, flow: Edges, weights: Weights) -> Cells:
    gradient = flow * (q(E2C[1]) - q(E2C[0]))
    return neighbor_sum(weights * gradient(C2E), axis=C2EDim)


@gtx.field_operator
def _hyperdiffuse(q: Cells, flow: Edges, weights: Weights) -> Cells:
    return q - 0.01 * _laplacian(_laplacian(q, flow, weights), flow, weights)


@gtx.program
def hyperdiffuse(q: Cells, flow: Edges, weights: Weights, out: Cells, cells: int32, levels: int32):
    _hyperdiffuse(q, flow, weights, out=out, domain={Cell: (0, cells), K: (0, levels)})


@gtx.scan_operator(axis=K, init=(0.0, 0.0))
def _eliminate(last: tuple[float, float], q: float) -> tuple[float, float]:
    pivot = 1.0 / (3.0 + q * q - last[0])
    return pivot, (q + last[1]) * pivot


@gtx.scan_operator(axis=K, init=0.0, forward=False)
def _substitute(below: float, factor: float, q: float) -> float:
    return q + factor * below


@gtx.field_operator
def _solve(q: Cells) -> Cells:
    factor, reduced = _eliminate(q)
    return _substitute(factor, reduced)


@gtx.program
def solve(q: Cells, flow: Edges, weights: Weights, out: Cells, cells: int32, levels: int32):
    _solve(q, out=out, domain={Cell: (0, cells), K: (0, levels)})


# fmt: off
@gtx.field_operator
def _gather(
    a: Cells, b: Cells, c: Cells, d: Cells, e: Cells, f: Cells, g: Cells, h: Cells, i: Cells,
    j: Cells, k: Cells, m: Cells, n: Cells, o: Cells, p: Cells, r: Cells,
    q: Cells, flow: Edges, weights: Weights,
) -> Cells:
    return a + b + c + d + e + f + g + h + i + j + k + m + n + o + p + r + _advect(q, flow, weights)


@gtx.program
def twenty_fields(
    a: Cells, b: Cells, c: Cells, d: Cells, e: Cells, f: Cells, g: Cells, h: Cells, i: Cells,
    j: Cells, k: Cells, m: Cells, n: Cells, o: Cells, p: Cells, r: Cells,
    q: Cells, flow: Edges, weights: Weights, out: Cells, cells: int32, levels: int32,
):
    _gather(
        a, b, c, d, e, f, g, h, i, j, k, m, n, o, p, r, q, flow, weights,
        out=out, domain={Cell: (0, cells), K: (0, levels)},
    )
# fmt: on
