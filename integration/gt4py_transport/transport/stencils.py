"""The stencils, written as FV3's Python port writes them. Only the build imports this module."""

# ruff: noqa: F821, F841
import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import (
    BACKWARD,
    FORWARD,
    IJ,
    PARALLEL,
    Field,
    K,
    computation,
    interval,
)

Cells = Field[np.float64]
Surface = Field[IJ, np.float64]
Levels = Field[K, np.float64]


@gtscript.function
def parabola(far_left, left, q, right, far_right):
    """How far the edges of a cell's parabola lie from its mean."""
    from __externals__ import limited

    low = (7.0 * (left + q) - (far_left + right)) / 12.0 - q
    high = (7.0 * (q + right) - (left + far_right)) / 12.0 - q
    if __INLINED(limited):
        low = min(max(low, min(left - q, 0.0)), max(left - q, 0.0))
        high = min(max(high, min(right - q, 0.0)), max(right - q, 0.0))
        if low * high >= 0.0:
            low = 0.0
            high = 0.0
        elif abs(low) > 2.0 * abs(high):
            low = -2.0 * high
        elif abs(high) > 2.0 * abs(low):
            high = -2.0 * low
    return low, high


@gtscript.function
def crossing(courant, q_left, low_left, high_left, q, low, high):
    """What passes a cell's left face in one step."""
    from_left = q_left + (1.0 - courant) * (high_left - courant * (low_left + high_left))
    from_right = q + (1.0 + courant) * (low + courant * (low + high))
    return courant * (from_left if courant > 0.0 else from_right)


def advect(q: Cells, courant_x: Cells, courant_y: Cells, out: Cells):
    """One piecewise-parabolic step along I, then one along J. It needs a halo of three cells."""
    with computation(PARALLEL), interval(...):
        low, high = parabola(q[-2, 0, 0], q[-1, 0, 0], q, q[1, 0, 0], q[2, 0, 0])
        flux = crossing(courant_x, q[-1, 0, 0], low[-1, 0, 0], high[-1, 0, 0], q, low, high)
        p = q + flux - flux[1, 0, 0]
        low, high = parabola(p[0, -2, 0], p[0, -1, 0], p, p[0, 1, 0], p[0, 2, 0])
        flux = crossing(courant_y, p[0, -1, 0], low[0, -1, 0], high[0, -1, 0], p, low, high)
        out = p + flux - flux[0, 1, 0]


@gtscript.lazy_stencil(backend="numpy")
def mix(q: Cells, thickness: Levels, exchange: float):
    """Implicit diffusion between layers, with nothing passing the top or the ground."""
    with computation(FORWARD):
        with interval(0, 1):
            share = exchange / (thickness + exchange)
            q = thickness * q / (thickness + exchange)
        with interval(1, -1):
            pivot = thickness + exchange * (2.0 - share[0, 0, -1])
            share = exchange / pivot
            q = (thickness * q + exchange * q[0, 0, -1]) / pivot
        with interval(-1, None):
            pivot = thickness + exchange * (1.0 - share[0, 0, -1])
            q = (thickness * q + exchange * q[0, 0, -1]) / pivot
    with computation(BACKWARD), interval(0, -1):
        q += share * q[0, 0, 1]


@gtscript.lazy_stencil(backend="numpy")
def integrate(q: Cells, thickness: Levels, burden: Surface):
    """The tracer's mass in each column."""
    with computation(FORWARD):
        with interval(0, 1):
            burden = thickness * q
        with interval(1, None):
            burden += thickness * q
