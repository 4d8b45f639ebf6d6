"""Definitions in the manner of a dynamical core. Each is built for every value of `gain`."""

# ruff: noqa: F841
import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import (
    BACKWARD,
    FORWARD,
    IJ,
    PARALLEL,
    Field,
    I,
    J,
    computation,
    horizontal,
    interval,
    region,
)

Cells, Surface = Field[np.float64], Field[IJ, np.float64]


def scale(a: Cells, out: Cells, factor: float):
    from __externals__ import gain

    with computation(PARALLEL), interval(...):
        out = gain * factor * a


@gtscript.function
def laplacian(u):
    return u[1, 0, 0] + u[-1, 0, 0] + u[0, 1, 0] + u[0, -1, 0] - 4.0 * u


def diffusion(a: Cells, b: Cells, out: Cells):
    from __externals__ import gain

    with computation(PARALLEL), interval(...):
        lap = laplacian(a)
        slope = lap[1, 0, 0] - lap
        east = 0.0 if slope * (a[1, 0, 0] - a) > 0.0 else slope
        slope = lap[0, 1, 0] - lap
        north = 0.0 if slope * (a[0, 1, 0] - a) > 0.0 else slope
        out = a - gain * b * (east - east[-1, 0, 0] + north - north[0, -1, 0])


def tridiagonal(a: Cells, b: Cells, out: Cells):
    from __externals__ import gain

    with computation(FORWARD):
        with interval(0, 1):
            share = b / (gain + 2.0 * b)
            partial = a / (gain + 2.0 * b)
        with interval(1, None):
            pivot = gain + b * (2.0 - share[0, 0, -1])
            share = b / pivot
            partial = (a + b * partial[0, 0, -1]) / pivot
    with computation(BACKWARD):
        with interval(-1, None):
            out = partial
        with interval(0, -1):
            out = partial + share * out[0, 0, 1]


def parabolic_flux(a: Cells, b: Cells, out: Cells):
    from __externals__ import gain

    with computation(PARALLEL), interval(...):
        edge = (7.0 * (a[-1, 0, 0] + a) - (a[-2, 0, 0] + a[1, 0, 0])) / 12.0
        low = edge - a
        high = edge[1, 0, 0] - a
        if low * high >= 0.0:
            low = 0.0
            high = 0.0
        courant = gain * (b - 0.5)
        if courant > 0.0:
            curve = low[-1, 0, 0] + high[-1, 0, 0]
            out = a[-1, 0, 0] + (1.0 - courant) * (high[-1, 0, 0] - courant * curve)
        else:
            out = a + (1.0 + courant) * (low + courant * (low + high))


def vorticity(a: Cells, b: Cells, width: Surface, out: Cells):
    from __externals__ import gain

    with computation(PARALLEL), interval(...):
        along_i = a * width
        along_j = b * width
        with horizontal(region[I[0], :], region[:, J[-1] + 1]):
            along_i = 0.5 * (a + a[0, -1, 0]) * width
        out = gain * (along_i - along_i[0, 1, 0] - along_j + along_j[1, 0, 0])


DEFINITIONS = (scale, diffusion, tridiagonal, parabolic_flux, vorticity)
