"""The model's state and time step. It runs on the compiled programs, with NumPy or CuPy alone."""

import numpy as np

from icosahedron import mesh
from icosahedron.aot.stencils import advect, mix, peaks


class Model:
    """A blob on the equator, in a wind that turns each level as a solid body."""

    def __init__(self, splits: int, levels: int, xp=np) -> None:
        self.mesh = grid = mesh.generate(splits)
        speeds = np.linspace(1.0, 0.5, levels)
        heights = grid.vertices[grid.e2v, 2]
        blob = np.exp(-10 * (1 - grid.centres[:, 0]))

        self.q = xp.asarray(np.outer(blob, np.arange(levels) == 0), order="F")
        self.flow = xp.asarray(np.outer(heights[:, 1] - heights[:, 0], speeds), order="F")
        self.weights = xp.asarray(grid.outward / grid.areas[:, None], order="F")
        self.rates = xp.linspace(0.5, 1.0, levels - 1)
        self.dt = 0.2 / 2**splits
        tables = {"E2C": grid.e2c, "C2E": grid.c2e, "V2C": grid.v2c}
        self.tables = {name: xp.asarray(table) for name, table in tables.items()}
        self._xp = xp

    def step(self) -> None:
        sizes = self.q.shape
        advect(self.q, self.flow, self.weights, self.dt, *sizes, offset_provider=self.tables)
        mix(self.q, self.rates, self.dt, *sizes)

    def peaks(self):
        out = self._xp.empty((len(self.mesh.vertices), self.q.shape[1]), order="F")
        peaks(self.q, out, offset_provider=self.tables)
        return out

    def save(self, path) -> None:
        """For the Fortran driver: the sizes, then each array in Fortran's order."""
        sizes = np.array([*self.q.shape, len(self.flow)], np.int32)
        tables = (self.mesh.e2c + 1, self.mesh.c2e + 1)
        parts = (sizes, np.array(self.dt), *tables, self.weights, self.rates, self.flow, self.q)
        path.write_bytes(b"".join(each.tobytes(order="F") for each in parts))
