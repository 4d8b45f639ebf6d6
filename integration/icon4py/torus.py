"""A doubly periodic mesh of triangles, of any size, as a grid of icon4py."""

import gt4py.next as gtx
import numpy as np
from icon4py.model.common import dimension as dims
from icon4py.model.common.grid import base


def grid(side: int, levels: int, allocator) -> base.Grid:
    """It has 2 × side² cells."""
    corner = np.arange(side * side).reshape(side, side)
    here, east, north, far = (
        np.roll(corner, step, (0, 1)).ravel() for step in ((0, 0), (0, -1), (-1, 0), (-1, -1))
    )
    e2v = np.transpose([here, east, here, north, here, far]).reshape(-1, 2)
    c2v = np.transpose([here, east, far, here, far, north]).reshape(-1, 3)
    sides = [3 * here, 3 * east + 1, 3 * here + 2, 3 * here + 2, 3 * north, 3 * here + 1]
    c2e = np.transpose(sides).reshape(-1, 3)
    e2c = np.argsort(c2e, axis=None, kind="stable").reshape(-1, 2) // 3
    cells = np.arange(len(c2e))[:, None]
    c2e2c = e2c[c2e].sum(2) - cells
    tables = {
        dims.C2E: c2e,
        dims.E2C: e2c,
        dims.V2E: np.argsort(e2v, axis=None, kind="stable").reshape(-1, 6) // 2,
        dims.E2C2V: np.hstack([e2v, c2v[e2c].sum(2) - e2v.sum(1, keepdims=True)]),
        dims.C2E2C: c2e2c,
        dims.C2E2CO: np.hstack([cells, c2e2c]),
    }
    counts = {dims.VertexDim: corner.size, dims.EdgeDim: len(e2v), dims.CellDim: len(c2e)}
    return base.Grid(
        id="torus",
        config=base.GridConfig(
            horizontal_config=base.HorizontalGridSize(*counts.values()),
            vertical_size=levels,
            limited_area=False,
        ),
        connectivities={
            offset.value: base.construct_connectivity(offset, table, allocator=allocator)
            for offset, table in tables.items()
        },
        start_index=lambda domain: gtx.int32(counts[domain.dim] * domain.zone.is_halo()),
        end_index=lambda domain: gtx.int32(counts[domain.dim]),
    )
