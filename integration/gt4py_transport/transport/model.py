"""The time loop. It takes its stencils from a factory, as a model built on NDSL does."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from transport.aot import gt4py_stencil

HALO = 3

Factory = Callable[[str, Mapping[str, Any]], Callable[..., None]]


def prebuilt(name: str, externals: Mapping[str, Any]) -> Any:
    return gt4py_stencil(f"transport.stencils:{name}", externals)


def exchange(q: Any) -> None:
    """Fills the halo along J. A host that splits the plane among ranks gives its own."""
    q[:, :HALO], q[:, -HALO:] = q[:, -2 * HALO : -HALO], q[:, HALO : 2 * HALO]


class Model:
    def __init__(
        self,
        domain: tuple[int, int, int],
        limited: bool = True,
        factory: Factory = prebuilt,
        xp: Any = np,
    ) -> None:
        ni, nj, nk = self._domain = domain
        self._advect = factory("advect", {"limited": limited})
        self._mix, self._integrate = factory("mix", {}), factory("integrate", {})

        shape = (ni + 2 * HALO, nj + 2 * HALO, nk)
        self._q, self._next, self._courant_x, self._courant_y = (
            xp.zeros(shape, order="F") for _ in range(4)
        )
        self.thickness = 1 + xp.arange(nk) / 4
        self._courant_x[...] = (1 + xp.arange(nk)) / (2 * nk)
        self._courant_y[...] = -0.25
        self.tracer[: ni // 2, : nj // 2, -1] = 1
        self._burden = xp.zeros((ni, nj), order="F")

    @property
    def tracer(self) -> Any:
        return self._q[HALO:-HALO, HALO:-HALO]

    def step(self) -> None:
        q, place = self._q, {"origin": (HALO, HALO, 0), "domain": self._domain}
        q[:HALO], q[-HALO:] = q[-2 * HALO : -HALO], q[HALO : 2 * HALO]
        exchange(q)
        self._advect(q, self._courant_x, self._courant_y, self._next, **place)
        self._mix(self._next, self.thickness, 0.125, **place)
        self._q, self._next = self._next, q

    def burden(self) -> Any:
        self._integrate(self._q, self.thickness, self._burden, origin={"q": (HALO, HALO, 0)})
        return self._burden
