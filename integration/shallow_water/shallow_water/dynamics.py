"""The flow, on an Arakawa C grid with a halo of two cells.

A state holds the depth h at cell centres, u on the western faces and v on the southern faces.
"""

import dace
import numpy as np

NI, NJ, NK = (dace.symbol(name) for name in ("NI", "NJ", "NK"))
State = dace.float64[3, NJ, NI]
Layers = dace.float64[NK, NJ, NI]
H, U, V = 0, 1, 2


@dace.program
def jet_depth(y):
    return 1.0 + 0.1 * np.tanh(4.0 * np.sin(y))


@dace.program
def start_jets(state: State, dx: dace.float64, first_row: dace.int32, bump: dace.float64 = 0.002):
    """Two opposite jets in geostrophic balance, and a bump in the depth that sets off their decay.

    `first_row` is the place of this patch in the whole plane.
    """
    for j, i in dace.map[2 : NJ - 2, 2 : NI - 2]:
        x = (i - 1.5) * dx
        y = (first_row + j - 1.5) * dx
        state[H, j, i] = jet_depth(y) + bump * (np.cos(3.0 * x) + 0.3 * np.sin(2.0 * x + y))
        state[U, j, i] = (jet_depth(y - dx) - jet_depth(y + dx)) / (2.0 * dx)
        state[V, j, i] = 0.0


@dace.program
def advance(base: State, now: State, out: State, dt: dace.float64, dx: dace.float64):
    """One Runge-Kutta stage: `out` is `base` plus `dt` times the tendency of `now`.

    The scheme is Sadourny's vector-invariant one, which conserves mass and energy in space.
    """
    east = np.empty((NJ, NI), np.float64)
    north = np.empty((NJ, NI), np.float64)
    pv = np.empty((NJ, NI), np.float64)
    head = np.empty((NJ, NI), np.float64)
    for j, i in dace.map[1 : NJ - 1, 1 : NI - 1]:
        east[j, i] = 0.5 * (now[H, j, i] + now[H, j, i - 1]) * now[U, j, i]
        north[j, i] = 0.5 * (now[H, j, i] + now[H, j - 1, i]) * now[V, j, i]
        curl = (now[V, j, i] - now[V, j, i - 1] - now[U, j, i] + now[U, j - 1, i]) / dx
        depth = now[H, j, i] + now[H, j, i - 1] + now[H, j - 1, i] + now[H, j - 1, i - 1]
        pv[j, i] = (1.0 + curl) / (0.25 * depth)
        speeds = now[U, j, i] ** 2 + now[U, j, i + 1] ** 2 + now[V, j, i] ** 2
        head[j, i] = now[H, j, i] + 0.25 * (speeds + now[V, j + 1, i] ** 2)

    for j, i in dace.map[2 : NJ - 2, 2 : NI - 2]:
        outflow = east[j, i + 1] - east[j, i] + north[j + 1, i] - north[j, i]
        turn_u = pv[j, i] * (north[j, i] + north[j, i - 1]) + pv[j + 1, i] * (
            north[j + 1, i] + north[j + 1, i - 1]
        )
        turn_v = pv[j, i] * (east[j, i] + east[j - 1, i]) + pv[j, i + 1] * (
            east[j, i + 1] + east[j - 1, i + 1]
        )
        out[H, j, i] = base[H, j, i] - dt * outflow / dx
        out[U, j, i] = base[U, j, i] + dt * (0.25 * turn_u - (head[j, i] - head[j, i - 1]) / dx)
        out[V, j, i] = base[V, j, i] - dt * (0.25 * turn_v + (head[j, i] - head[j - 1, i]) / dx)


@dace.program
def diffuse(field: Layers, out: Layers, strength: dace.float64 = 0.002):
    """Fourth-order horizontal diffusion, without the fluxes that would run up the gradient."""
    middle = field[:, 1:-1, 1:-1]
    sides = field[:, 1:-1, 2:] + field[:, 1:-1, :-2] + field[:, 2:, 1:-1] + field[:, :-2, 1:-1]
    laplacian = 4.0 * middle - sides

    east = laplacian[:, 1:-1, 1:] - laplacian[:, 1:-1, :-1]
    north = laplacian[:, 1:, 1:-1] - laplacian[:, :-1, 1:-1]
    east_slope = field[:, 2:-2, 2:-1] - field[:, 2:-2, 1:-2]
    north_slope = field[:, 2:-1, 2:-2] - field[:, 1:-2, 2:-2]
    across = np.where(east * east_slope > 0.0, east, 0.0)
    along = np.where(north * north_slope > 0.0, north, 0.0)

    inflow = across[:, :, 1:] - across[:, :, :-1] + along[:, 1:, :] - along[:, :-1, :]
    out[:, 2:-2, 2:-2] = field[:, 2:-2, 2:-2] + strength * inflow


@dace.program
def wrap_columns(field: Layers):
    """Fills the western and eastern halos from the opposite edge."""
    for k, j, i in dace.map[0:NK, 2 : NJ - 2, 0:2]:
        field[k, j, i] = field[k, j, NI - 4 + i]
        field[k, j, NI - 2 + i] = field[k, j, 2 + i]


@dace.program
def wrap_rows(field: Layers):
    """Fills the southern and northern halos, corners included, after `wrap_columns`."""
    for k, j, i in dace.map[0:NK, 0:2, 0:NI]:
        field[k, j, i] = field[k, NJ - 4 + j, i]
        field[k, NJ - 2 + j, i] = field[k, 2 + j, i]
