"""The model's programs. Nothing here knows of gt-aot, or of the size of a mesh."""

import gt4py.next as gtx
from gt4py.next import int32, max_over, neighbor_sum, where
from gt4py.next.experimental import concat_where

Cell, Edge, Vertex = map(gtx.Dimension, ("Cell", "Edge", "Vertex"))
Level = gtx.Dimension("Level", gtx.DimensionKind.VERTICAL)
E2CDim, C2EDim, V2CDim = (gtx.Dimension(x, gtx.DimensionKind.LOCAL) for x in ("E2C", "C2E", "V2C"))
E2C = gtx.FieldOffset("E2C", source=Cell, target=(Edge, E2CDim))
C2E = gtx.FieldOffset("C2E", source=Edge, target=(Cell, C2EDim))
V2C = gtx.FieldOffset("V2C", source=Cell, target=(Vertex, V2CDim))

OnCells = gtx.Field[gtx.Dims[Cell, Level], float]
OnEdges = gtx.Field[gtx.Dims[Edge, Level], float]
OnVertices = gtx.Field[gtx.Dims[Vertex, Level], float]
Profile = gtx.Field[gtx.Dims[Level], float]
Weights = gtx.Field[gtx.Dims[Cell, C2EDim], float]


@gtx.field_operator
def _advect(q: OnCells, flow: OnEdges, weights: Weights, dt: float) -> OnCells:
    flux = flow * where(flow > 0.0, q(E2C[0]), q(E2C[1]))
    return q - dt * neighbor_sum(weights * flux(C2E), axis=C2EDim)


@gtx.program
def advect(q: OnCells, flow: OnEdges, weights: Weights, dt: float, cells: int32, levels: int32):
    """One upwind step, in place. `flow` is the area that crosses each edge in unit time."""
    _advect(q, flow, weights, dt, out=q, domain={Cell: (0, cells), Level: (0, levels)})


@gtx.scan_operator(axis=Level, init=(0.0, 0.0))
def _eliminate(last: tuple[float, float], up: float, down: float, q: float) -> tuple[float, float]:
    pivot = 1.0 + up + down - up * last[0]
    return down / pivot, (q + up * last[1]) / pivot


@gtx.scan_operator(axis=Level, init=0.0, forward=False)
def _substitute(below: float, factor: float, q: float) -> float:
    return q + factor * below


@gtx.field_operator
def _mix(q: OnCells, rates: Profile, dt: float, levels: int32) -> OnCells:
    up = dt * concat_where(Level < 1, 0.0 * rates, rates(Level - 1))
    down = dt * concat_where(Level < levels - 1, rates, 0.0 * rates(Level - 1))
    factor, reduced = _eliminate(up, down, q)
    return _substitute(factor, reduced)


@gtx.program
def mix(q: OnCells, rates: Profile, dt: float, cells: int32, levels: int32):
    """One implicit step of exchange between levels. `rates` has a value for each gap."""
    _mix(q, rates, dt, levels, out=q, domain={Cell: (0, cells), Level: (0, levels)})


@gtx.field_operator
def _peaks(q: OnCells) -> OnVertices:
    return max_over(q(V2C), axis=V2CDim)


@gtx.program
def peaks(q: OnCells, out: OnVertices):
    """The largest value around each vertex."""
    _peaks(q, out=out)
