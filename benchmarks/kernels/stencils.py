"""Kernels of the kinds that models hold, with the vertical last. `layouts.py` makes the other."""

import dace
import numpy as np
from dace import float64, int32

NI, NJ, NK, CELLS = (dace.symbol(name, dace.int64) for name in ("NI", "NJ", "NK", "CELLS"))


@dace.program
def laplacian(u: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    out[1:-1, 1:-1, :] = (
        u[2:, 1:-1, :] + u[:-2, 1:-1, :] + u[1:-1, 2:, :] + u[1:-1, :-2, :] - 4.0 * u[1:-1, 1:-1, :]
    )


@dace.program
def diffusion(u: float64[NI, NJ, NK], nu: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    lap = 4.0 * u[1:-1, 1:-1, :] - (
        u[2:, 1:-1, :] + u[:-2, 1:-1, :] + u[1:-1, 2:, :] + u[1:-1, :-2, :]
    )
    dx = lap[1:, 1:-1, :] - lap[:-1, 1:-1, :]
    dy = lap[1:-1, 1:, :] - lap[1:-1, :-1, :]
    fx = np.where(dx * (u[2:-1, 2:-2, :] - u[1:-2, 2:-2, :]) > 0.0, 0.0, dx)
    fy = np.where(dy * (u[2:-2, 2:-1, :] - u[2:-2, 1:-2, :]) > 0.0, 0.0, dy)
    out[2:-2, 2:-2, :] = u[2:-2, 2:-2, :] - nu[2:-2, 2:-2, :] * (
        fx[1:, :, :] - fx[:-1, :, :] + fy[:, 1:, :] - fy[:, :-1, :]
    )


@dace.program
def smagorinsky(u: float64[NI, NJ, NK], v: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    tension = u[1:, 1:, :] - u[:-1, 1:, :] - (v[1:, 1:, :] - v[1:, :-1, :])
    shear = u[:-1, 1:, :] - u[:-1, :-1, :] + (v[1:, :-1, :] - v[:-1, :-1, :])
    t2 = tension * tension
    s2 = shear * shear
    strain = np.sqrt(0.5 * (t2[:-1, :-1, :] + t2[1:, :-1, :] + s2[1:, 1:, :] + s2[1:, :-1, :]))
    out[1:-1, 1:-1, :] = u[1:-1, 1:-1, :] + np.minimum(0.1 * strain, 0.25) * (
        u[2:, 1:-1, :] + u[:-2, 1:-1, :] + u[1:-1, 2:, :] + u[1:-1, :-2, :] - 4.0 * u[1:-1, 1:-1, :]
    )


@dace.program
def van_leer(q: float64[NI, NJ, NK], c: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    step = q[:, 1:, :] - q[:, :-1, :]
    both = step[:, 1:, :] * step[:, :-1, :]
    slope = np.maximum(both, 0.0) * 2.0 / (step[:, 1:, :] + step[:, :-1, :] + 1e-30)
    from_left = q[:, 1:-2, :] + 0.5 * (1.0 - c[:, 2:-1, :]) * slope[:, :-1, :]
    from_right = q[:, 2:-1, :] - 0.5 * (1.0 + c[:, 2:-1, :]) * slope[:, 1:, :]
    flux = c[:, 2:-1, :] * np.where(c[:, 2:-1, :] > 0.5, from_left, from_right)
    out[:, 2:-2, :] = q[:, 2:-2, :] - (flux[:, 1:, :] - flux[:, :-1, :])


@dace.program
def tridiagonal(
    a: float64[NI, NJ, NK], c: float64[NI, NJ, NK], d: float64[NI, NJ, NK], out: float64[NI, NJ, NK]
):
    upper = np.empty((NI, NJ, NK), np.float64)
    upper[:, :, 0] = c[:, :, 0] / 4.0
    out[:, :, 0] = d[:, :, 0] / 4.0
    for k in range(1, NK):
        pivot = 1.0 / (4.0 - a[:, :, k] * upper[:, :, k - 1])
        upper[:, :, k] = c[:, :, k] * pivot
        out[:, :, k] = (d[:, :, k] - a[:, :, k] * out[:, :, k - 1]) * pivot
    for k in range(NK - 2, -1, -1):
        out[:, :, k] = out[:, :, k] - upper[:, :, k] * out[:, :, k + 1]


@dace.program
def sedimentation(q: float64[NI, NJ, NK], rho: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    for i, j in dace.map[0:NI, 0:NJ]:
        falling = 0.0
        for k in range(NK):
            mass = rho[i, j, k] * q[i, j, k] + falling
            falling = 0.0
            if mass > 0.2:
                falling = 0.4 * (mass - 0.2)
            out[i, j, k] = (mass - falling) / (1.0 + rho[i, j, k])


@dace.program
def hydrostatic(rho: float64[NI, NJ, NK], dz: float64[NK], out: float64[NI, NJ, NK]):
    out[:, :, 0] = 0.5 * rho[:, :, 0] * dz[0]
    for k in range(1, NK):
        out[:, :, k] = out[:, :, k - 1] + 4.9 * (rho[:, :, k] + rho[:, :, k - 1]) * dz[k]


@dace.program
def warm_rain(cloud: float64[NI, NJ, NK], rain: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    for i, j, k in dace.map[0:NI, 0:NJ, 0:NK]:
        rate = 0.0
        if cloud[i, j, k] > 0.5:
            rate = 0.1 * (cloud[i, j, k] - 0.5)
        if rain[i, j, k] > 0.1:
            rate = rate + 0.2 * cloud[i, j, k] * np.sqrt(rain[i, j, k])
        out[i, j, k] = rain[i, j, k] + min(rate, cloud[i, j, k])


@dace.program
def saturation(t: float64[NI, NJ, NK], q: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    limit = 0.3 * np.exp(17.27 * t / (t + 23.73))
    out[:, :, :] = np.where(q > limit, (q - limit) / (1.0 + 4.0 * limit), 0.0)


@dace.program
def water_path(q: float64[NI, NJ, NK], rho: float64[NI, NJ, NK], out: float64[NI, NJ]):
    out[:, :] = np.sum(q * rho, axis=2)


@dace.program
def kinetic_energy(u: float64[NI, NJ, NK], v: float64[NI, NJ, NK], out: float64[1]):
    out[0] = np.sum(0.5 * (u * u + v * v))


@dace.program
def relaxation(u: float64[NI, NJ, NK], out: float64[NI, NJ, NK]):
    out[:, :, :] = u
    for _ in range(4):
        out[1:-1, 1:-1, :] = 0.2 * (
            out[2:, 1:-1, :]
            + out[:-2, 1:-1, :]
            + out[1:-1, 2:, :]
            + out[1:-1, :-2, :]
            + u[1:-1, 1:-1, :]
        )


@dace.program
def divergence(
    flux: float64[CELLS, NK],
    edges: int32[3, CELLS],
    weights: float64[3, CELLS],
    out: float64[CELLS, NK],
):
    for cell, k in dace.map[0:CELLS, 0:NK]:
        total = 0.0
        for side in range(3):
            total = total + weights[side, cell] * flux[edges[side, cell], k]
        out[cell, k] = total
