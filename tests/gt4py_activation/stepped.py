import dataclasses

import gt4py.next as gtx
import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval
from gt4py.next import neighbor_sum

Cell, Edge = gtx.Dimension("Cell"), gtx.Dimension("Edge")
E2CDim = gtx.Dimension("E2C", gtx.DimensionKind.LOCAL)
E2C = gtx.FieldOffset("E2C", Cell, (Edge, E2CDim))
OnCells, OnEdges = gtx.Field[[Cell], float], gtx.Field[[Edge], float]


@gtx.field_operator
def both_signs(a: OnCells, factor: float) -> tuple[OnCells, OnCells]:
    return factor * a, -a


@gtx.field_operator
def _gather(a: OnCells) -> OnEdges:
    return neighbor_sum(a(E2C), axis=E2CDim)


@gtx.program
def gather(a: OnCells, out: OnEdges):
    _gather(a, out=out)


def smooth(a: Field[float], out: Field[float], *, shift: float = 1.0):
    from __externals__ import weight

    with computation(PARALLEL), interval(...):
        out = weight * (a[1, 0, 0] + a[-1, 0, 0]) + shift  # noqa: F841


@dataclasses.dataclass
class Placement:
    origin: tuple
    domain: tuple


class Model:
    def __init__(self, device, size, weight):
        self.backend = backend = {"cpu": gtx.gtfn_cpu, "cuda": gtx.gtfn_gpu}.get(device)
        self.xp = xp = __import__("cupy") if device == "cuda" else np
        self.both_signs, self.gather = (
            both_signs.with_backend(backend),
            gather.with_backend(backend),
        )
        cartesian = {"cpu": "gt:cpu_ifirst", "cuda": "gt:gpu"}.get(device, "numpy")
        self.smooth = gtscript.stencil(cartesian, smooth, externals={"weight": weight})
        self.place = Placement((1, 0, 0), (size - 2, 2, 2))
        self.frozen = self.smooth.freeze(
            origin=dict.fromkeys(("a", "out"), (2, 1, 0)), domain=(2, 1, 2)
        )

        entries = np.array([[at, (at + 2) % size] for at in range(size)], np.int32)
        self.tables = {"E2C": gtx.as_connectivity([Edge, E2CDim], Cell, entries, allocator=backend)}
        self.cells = gtx.as_field([Cell], np.arange(size) / 3, allocator=backend)
        self.edges = gtx.zeros({Edge: size}, allocator=backend)
        self.a, self.b = (xp.ones((size, 2, 2), order="F") for _ in range(2))
        self.first = 1

    def advance(self, is_whole):
        size = self.cells.shape[0]
        scaled = gtx.full({Cell: (0, size)}, 2.0, allocator=self.backend)
        domain = {Cell: (self.first, size - 1)}
        negated = gtx.zeros(self.cells.domain, allocator=self.backend)
        self.both_signs(self.cells, 1.5, out=(scaled, negated), domain=domain, offset_provider={})
        self.gather(scaled, self.edges, offset_provider=self.tables)
        self.cells.ndarray[...] = negated.ndarray
        self.a[:, 0, 1] = self.edges.ndarray
        if is_whole:
            self.smooth(
                self.a, self.b, origin={"_all_": (1, 0, 0)}, shift=self.xp.max(self.a).item()
            )
        else:
            self.smooth(self.a, out=self.b, origin=self.place.origin, domain=self.place.domain)
        self.frozen(a=self.b, out=self.a, shift=0.5)
        self.a, self.b = self.b, self.a


def main(device, size, weight):
    model = Model(device, size, weight)
    for is_whole in (False, True, False):
        model.advance(is_whole)
    print(*(x for each in (model.a, model.b, model.edges.ndarray) for x in each.ravel().tolist()))
