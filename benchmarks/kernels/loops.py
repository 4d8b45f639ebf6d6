"""The same kernels as one would write them for Numba: fused by hand, with no temporaries to spare.

`layouts.py` writes `points` and `columns` out as nested loops in the order that suits the layout.
"""

import numba
import numpy as np

from benchmarks.kernels.layouts import columns, points

compiled = numba.njit(parallel=True, error_model="numpy")
inlined = numba.njit(inline="always", error_model="numpy")


@inlined
def _lap(u, i, j, k):
    return 4.0 * u[i, j, k] - (u[i + 1, j, k] + u[i - 1, j, k] + u[i, j + 1, k] + u[i, j - 1, k])


@inlined
def _limited(flux, slope):
    return 0.0 if flux * slope > 0.0 else flux


@inlined
def _tension(u, v, i, j, k):
    return (u[i, j, k] - u[i - 1, j, k] - (v[i, j, k] - v[i, j - 1, k])) ** 2


@inlined
def _shear(u, v, i, j, k):
    return (u[i, j + 1, k] - u[i, j, k] + (v[i + 1, j, k] - v[i, j, k])) ** 2


@inlined
def _slope(q, i, j, k):
    ahead, behind = q[i, j + 1, k] - q[i, j, k], q[i, j, k] - q[i, j - 1, k]
    return max(ahead * behind, 0.0) * 2.0 / (ahead + behind + 1e-30)


@inlined
def _flux(courant, left, left_slope, right, right_slope):
    from_left = left + 0.5 * (1.0 - courant) * left_slope
    from_right = right - 0.5 * (1.0 + courant) * right_slope
    return courant * (from_left if courant > 0.5 else from_right)


@compiled
def laplacian(u, out, ni, nj, nk):
    for i, j, k in points(1, ni - 1, 1, nj - 1, 0, nk):
        out[i, j, k] = -_lap(u, i, j, k)


@compiled
def diffusion(u, nu, out, ni, nj, nk):
    for i, j, k in points(2, ni - 2, 2, nj - 2, 0, nk):
        here, lap = u[i, j, k], _lap(u, i, j, k)
        east = _limited(_lap(u, i + 1, j, k) - lap, u[i + 1, j, k] - here)
        west = _limited(lap - _lap(u, i - 1, j, k), here - u[i - 1, j, k])
        north = _limited(_lap(u, i, j + 1, k) - lap, u[i, j + 1, k] - here)
        south = _limited(lap - _lap(u, i, j - 1, k), here - u[i, j - 1, k])
        out[i, j, k] = here - nu[i, j, k] * (east - west + north - south)


@compiled
def smagorinsky(u, v, out, ni, nj, nk):
    for i, j, k in points(1, ni - 1, 1, nj - 1, 0, nk):
        tension = _tension(u, v, i, j, k) + _tension(u, v, i + 1, j, k)
        strain = np.sqrt(0.5 * (tension + _shear(u, v, i, j, k) + _shear(u, v, i, j - 1, k)))
        out[i, j, k] = u[i, j, k] - min(0.1 * strain, 0.25) * _lap(u, i, j, k)


@compiled
def van_leer(q, c, out, ni, nj, nk):
    for i, j, k in points(0, ni, 2, nj - 2, 0, nk):
        slope = _slope(q, i, j, k)
        enters = _flux(c[i, j, k], q[i, j - 1, k], _slope(q, i, j - 1, k), q[i, j, k], slope)
        leaves = _flux(c[i, j + 1, k], q[i, j, k], slope, q[i, j + 1, k], _slope(q, i, j + 1, k))
        out[i, j, k] = q[i, j, k] - (leaves - enters)


@compiled
def tridiagonal(a, c, d, out, ni, nj, nk):
    for i, j in columns(ni, nj):
        upper = np.empty((1, nj, nk))
        upper[0, j, 0] = c[i, j, 0] / 4.0
        out[i, j, 0] = d[i, j, 0] / 4.0
        for k in range(1, nk):
            pivot = 1.0 / (4.0 - a[i, j, k] * upper[0, j, k - 1])
            upper[0, j, k] = c[i, j, k] * pivot
            out[i, j, k] = (d[i, j, k] - a[i, j, k] * out[i, j, k - 1]) * pivot
        for k in range(nk - 2, -1, -1):
            out[i, j, k] -= upper[0, j, k] * out[i, j, k + 1]


@compiled
def sedimentation(q, rho, out, ni, nj, nk):
    for i, j in columns(ni, nj):
        falling = np.zeros(nj)
        for k in range(nk):
            mass = rho[i, j, k] * q[i, j, k] + falling[j]
            falling[j] = 0.4 * (mass - 0.2) if mass > 0.2 else 0.0
            out[i, j, k] = (mass - falling[j]) / (1.0 + rho[i, j, k])


@compiled
def hydrostatic(rho, dz, out, ni, nj, nk):
    for i, j in columns(ni, nj):
        out[i, j, 0] = 0.5 * rho[i, j, 0] * dz[0]
        for k in range(1, nk):
            out[i, j, k] = out[i, j, k - 1] + 4.9 * (rho[i, j, k] + rho[i, j, k - 1]) * dz[k]


@compiled
def warm_rain(cloud, rain, out, ni, nj, nk):
    for i, j, k in points(0, ni, 0, nj, 0, nk):
        water, drops = cloud[i, j, k], rain[i, j, k]
        rate = 0.1 * (water - 0.5) if water > 0.5 else 0.0
        rate += 0.2 * water * np.sqrt(drops) if drops > 0.1 else 0.0
        out[i, j, k] = drops + min(rate, water)


@compiled
def saturation(t, q, out, ni, nj, nk):
    for i, j, k in points(0, ni, 0, nj, 0, nk):
        limit = 0.3 * np.exp(17.27 * t[i, j, k] / (t[i, j, k] + 23.73))
        out[i, j, k] = max(q[i, j, k] - limit, 0.0) / (1.0 + 4.0 * limit)


@compiled
def water_path(q, rho, out, ni, nj, nk):
    for i, j in columns(ni, nj):
        out[i, j] = 0.0
        for k in range(nk):
            out[i, j] += q[i, j, k] * rho[i, j, k]


@compiled
def kinetic_energy(u, v, out, ni, nj, nk):
    total = 0.0
    for i, j, k in points(0, ni, 0, nj, 0, nk):
        total += 0.5 * (u[i, j, k] ** 2 + v[i, j, k] ** 2)
    out[0] = total


@inlined
def _relaxed(old, u, i, j, k):
    around = old[i + 1, j, k] + old[i - 1, j, k] + old[i, j + 1, k] + old[i, j - 1, k]
    return 0.2 * (around + u[i, j, k])


@compiled
def relaxation(u, out, ni, nj, nk):
    other = np.empty_like(u)
    for i, j, k in points(0, ni, 0, nj, 0, nk):
        out[i, j, k] = other[i, j, k] = u[i, j, k]
    for _ in range(2):
        for i, j, k in points(1, ni - 1, 1, nj - 1, 0, nk):
            other[i, j, k] = _relaxed(out, u, i, j, k)
        for i, j, k in points(1, ni - 1, 1, nj - 1, 0, nk):
            out[i, j, k] = _relaxed(other, u, i, j, k)


@compiled
def divergence(flux, edges, weights, out, ni, nj, nk):
    for cell, k in points(0, ni * nj, 0, nk):
        total = 0.0
        for side in range(3):
            total += weights[side, cell] * flux[edges[side, cell], k]
        out[cell, k] = total
