"""The time loop, over the compiled stencils. It needs NumPy or CuPy, and nothing else."""

import math
from types import ModuleType
from typing import Any

import numpy as np

from shallow_water.aot.dynamics import advance, diffuse, start_jets, wrap_columns, wrap_rows
from shallow_water.aot.moisture import condense, lift, start_vapour, transport

FALL_SPEED = 0.5


def fill_halo(field: Any) -> None:
    wrap_columns(field)
    wrap_rows(field)


class Model:
    def __init__(self, size: int, layers: int, bump: float = 0.002, xp: ModuleType = np) -> None:
        self.dx = 2 * math.pi / size
        self.dt = 0.4 * self.dx
        plane = (size + 4, size + 4)
        self.state, self._first, self._second = xp.zeros((3, 3, *plane))
        self.vapour, self.cloud, self._moved = xp.zeros((3, layers, *plane))
        self.rain = xp.zeros(plane)

        start_jets(self.state, self.dx, first_row=0, bump=bump)
        start_vapour(self.state, self.vapour)
        fill_halo(self.state)
        fill_halo(self.vapour)

    def step(self) -> None:
        state, first, second, dt, dx = self.state, self._first, self._second, self.dt, self.dx
        for now, out, span in (
            (state, first, dt / 3),
            (first, second, dt / 2),
            (second, first, dt),
        ):
            advance(state, now, out, span, dx)
            fill_halo(out)
        diffuse(first, state)
        fill_halo(state)

        for water, fall_speed in ((self.vapour, 0.0), (self.cloud, FALL_SPEED)):
            transport(state, water, self._moved, dt, dx)
            lift(state, self._moved, water, self.rain, dt, dx, fall_speed)
        condense(state[0], self.vapour, self.cloud)
        fill_halo(self.vapour)
        fill_halo(self.cloud)

    def fields(self) -> dict[str, Any]:
        """On the host, without halos."""
        h, u, v = self.state
        water = {"vapour": self.vapour, "cloud": self.cloud, "rain": self.rain}
        fields = {"h": h, "u": u, "v": v, **water}
        inner = {name: field[..., 2:-2, 2:-2] for name, field in fields.items()}
        return {name: a.get() if hasattr(a, "get") else a.copy() for name, a in inner.items()}
