"""Programs on an unstructured mesh. Each edge has two cells, and each cell up to three edges."""

import gt4py.next as gtx
from gt4py.next import exp, int32, max_over, min_over, neighbor_sum, where

Cell, Edge = gtx.Dimension("Cell"), gtx.Dimension("Edge")
K = gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
E2CDim = gtx.Dimension("E2C", gtx.DimensionKind.LOCAL)
C2EDim = gtx.Dimension("C2E", gtx.DimensionKind.LOCAL)
E2C = gtx.FieldOffset("E2C", source=Cell, target=(Edge, E2CDim))
C2E = gtx.FieldOffset("C2E", source=Edge, target=(Cell, C2EDim))

Cells = gtx.Field[gtx.Dims[Cell], float]
Edges = gtx.Field[gtx.Dims[Edge], float]
Weights = gtx.Field[gtx.Dims[Cell, C2EDim], float]


@gtx.field_operator
def _sum_cells(cells: Cells) -> Edges:
    return neighbor_sum(cells(E2C), axis=E2CDim)


@gtx.program
def sum_cells(cells: Cells, out: Edges):
    _sum_cells(cells, out=out)


@gtx.field_operator
def _divergence(flux: Edges, weights: Weights) -> Cells:
    return neighbor_sum(flux(C2E) * weights, axis=C2EDim)


@gtx.program
def divergence(flux: Edges, weights: Weights, out: Cells, start: int32, end: int32):
    _divergence(flux, weights, out=out, domain={Cell: (start, end)})


@gtx.program
def divergence_through_dace(flux: Edges, weights: Weights, out: Cells, start: int32, end: int32):
    _divergence(flux, weights, out=out, domain={Cell: (start, end)})


def as_it_is(sdfg, target):
    return sdfg


@gtx.field_operator
def _diffuse(cells: Cells, weights: Weights) -> Cells:
    return cells + _divergence(exp(cells(E2C[1])) - exp(cells(E2C[0])), weights)


@gtx.program
def diffuse(cells: Cells, weights: Weights, out: Cells, start: int32, end: int32):
    _diffuse(cells, weights, out=out, domain={Cell: (start, end)})


@gtx.field_operator
def _laplacian(cells: Cells, lengths: Edges, areas: Edges, weights: Weights) -> Cells:
    return _divergence(areas * (cells(E2C[1]) - cells(E2C[0])) * lengths, weights)


@gtx.program
def laplacian(cells: Cells, lengths: Edges, areas: Edges, weights: Weights, out: Cells):
    _laplacian(cells, lengths, areas, weights, out=out)


@gtx.field_operator
def _spread(edges: Edges, weights: Weights) -> tuple[Cells, Cells]:
    spread = max_over(edges(C2E), axis=C2EDim) - min_over(edges(C2E), axis=C2EDim)
    return spread, neighbor_sum(weights, axis=C2EDim) * weights[C2EDim(0)]


@gtx.program
def spread(edges: Edges, weights: Weights, out: tuple[Cells, Cells]):
    _spread(edges, weights, out=out)


@gtx.field_operator
def _last_edge(edges: Edges, has_three: gtx.Field[gtx.Dims[Cell], bool]) -> Cells:
    return where(has_three, edges(C2E[2]), edges(C2E[1]))


@gtx.program
def last_edge(edges: Edges, has_three: gtx.Field[gtx.Dims[Cell], bool], out: Cells):
    _last_edge(edges, has_three, out=out)


@gtx.field_operator
def _jumps(edges: Edges, east: Weights, north: Weights) -> Edges:
    u, v = _divergence(edges, east), _divergence(edges, north)
    w = _divergence(edges * _sum_cells(v), east)
    return (u(E2C[1]) - u(E2C[0])) * _sum_cells(v) + _sum_cells(w)


@gtx.program
def jumps(edges: Edges, east: Weights, north: Weights, out: Edges):
    _jumps(edges, east, north, out=out)
