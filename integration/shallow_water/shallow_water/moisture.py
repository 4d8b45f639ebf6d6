"""Vapour and cloud, as amounts in layers from the ground up. They do not act on the flow."""

import dace
import numpy as np

from shallow_water.dynamics import NI, NJ, NK, H, Layers, State, U, V

Surface = dace.float64[NJ, NI]


@dace.program
def saturation(depth, height: dace.float64):
    """Falls off with height, and is lower in the cold air over a shallow layer."""
    return np.exp(3.0 * (depth - 1.0) - 2.0 * height)


@dace.program
def start_vapour(state: State, vapour: Layers, humidity: dace.float64 = 0.9):
    """The same relative humidity everywhere."""
    for k, j, i in dace.map[0:NK, 2 : NJ - 2, 2 : NI - 2]:
        vapour[k, j, i] = humidity * saturation(state[H, j, i], (k + 0.5) / NK)


@dace.program
def upwind(speed, behind, ahead):
    return max(speed, 0.0) * behind + min(speed, 0.0) * ahead


@dace.program
def transport(state: State, water: Layers, out: Layers, dt: dace.float64, dx: dace.float64):
    """Horizontal advection by upwind fluxes."""
    for k, j, i in dace.map[0:NK, 2 : NJ - 2, 2 : NI - 2]:
        west = upwind(state[U, j, i], water[k, j, i - 1], water[k, j, i])
        east = upwind(state[U, j, i + 1], water[k, j, i], water[k, j, i + 1])
        south = upwind(state[V, j, i], water[k, j - 1, i], water[k, j, i])
        north = upwind(state[V, j + 1, i], water[k, j, i], water[k, j + 1, i])
        out[k, j, i] = water[k, j, i] - dt / dx * (east - west + north - south)


@dace.program
def lift(
    state: State,
    water: Layers,
    out: Layers,
    rain: Surface,
    dt: dace.float64,
    dx: dace.float64,
    fall_speed: dace.float64 = 0.0,
):
    """Implicit vertical advection: air rises where the flow converges, and cloud falls as rain.

    Each column is a tridiagonal system, solved by the Thomas algorithm.
    """
    courant = np.empty((NK + 1, NJ, NI), np.float64)  # at the layers' lower faces
    upper = np.empty((NK + 1, NJ, NI), np.float64)
    solution = np.empty((NK + 1, NJ, NI), np.float64)
    for k, j, i in dace.map[0:NK, 2 : NJ - 2, 2 : NI - 2]:
        outflow = (state[U, j, i + 1] - state[U, j, i] + state[V, j + 1, i] - state[V, j, i]) / dx
        courant[k, j, i] = -dt * (4.0 * outflow * k * (NK - k) / NK + fall_speed * NK)
    for j, i in dace.map[2 : NJ - 2, 2 : NI - 2]:
        courant[NK, j, i] = 0.0
        upper[0, j, i] = 0.0
        solution[0, j, i] = 0.0

    for k in range(NK):
        for j, i in dace.map[2 : NJ - 2, 2 : NI - 2]:
            lower = -max(courant[k, j, i], 0.0)
            diagonal = 1.0 + max(courant[k + 1, j, i], 0.0) - min(courant[k, j, i], 0.0)
            pivot = diagonal - lower * upper[k, j, i]
            upper[k + 1, j, i] = min(courant[k + 1, j, i], 0.0) / pivot
            solution[k + 1, j, i] = (water[k, j, i] - lower * solution[k, j, i]) / pivot
    for k in range(NK - 1, 0, -1):
        for j, i in dace.map[2 : NJ - 2, 2 : NI - 2]:
            solution[k, j, i] = solution[k, j, i] - upper[k, j, i] * solution[k + 1, j, i]

    out[:, 2:-2, 2:-2] = solution[1:, 2:-2, 2:-2]
    rain[2:-2, 2:-2] -= courant[0, 2:-2, 2:-2] * solution[1, 2:-2, 2:-2]


@dace.program
def condense(depth: Surface, vapour: Layers, cloud: Layers):
    """Saturation adjustment: excess vapour becomes cloud, and cloud evaporates into dry air."""
    for k, j, i in dace.map[0:NK, 2 : NJ - 2, 2 : NI - 2]:
        excess = vapour[k, j, i] - saturation(depth[j, i], (k + 0.5) / NK)
        change = max(excess, -cloud[k, j, i])
        vapour[k, j, i] = vapour[k, j, i] - change
        cloud[k, j, i] = cloud[k, j, i] + change
