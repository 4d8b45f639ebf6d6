"""The same model in plain NumPy, written apart from the stencils: no halos, and a dense solver."""

from typing import Any

import numpy as np

Fields = dict[str, Any]
X, Y = -1, -2


def ahead(field: Any, axis: int) -> Any:
    return np.roll(field, -1, axis)


def behind(field: Any, axis: int) -> Any:
    return np.roll(field, 1, axis)


def to_face(field: Any, axis: int) -> Any:
    return (field + behind(field, axis)) / 2


def to_centre(field: Any, axis: int) -> Any:
    return (field + ahead(field, axis)) / 2


def divergence(east: Any, north: Any, dx: float) -> Any:
    return (ahead(east, X) - east + ahead(north, Y) - north) / dx


def vorticity(u: Any, v: Any, dx: float) -> Any:
    return (v - behind(v, X) - u + behind(u, Y)) / dx


def kinetic_energy(u: Any, v: Any) -> Any:
    return (to_centre(u * u, X) + to_centre(v * v, Y)) / 2


def saturation(h: Any, layers: int) -> Any:
    heights = (np.arange(layers)[:, None, None] + 0.5) / layers
    return np.exp(3 * (h - 1) - 2 * heights)


def start(size: int, layers: int, bump: float = 0.002) -> Fields:
    dx = 2 * np.pi / size
    y, x = (np.indices((size, size)) + 0.5) * dx
    jets = 1 + 0.1 * np.tanh(4 * np.sin(y))
    h = jets + bump * (np.cos(3 * x) + 0.3 * np.sin(2 * x + y))
    vapour = 0.9 * saturation(h, layers)
    u = (behind(jets, Y) - ahead(jets, Y)) / (2 * dx)
    return {"h": h, "u": u, "v": 0 * h, "vapour": vapour, "cloud": 0 * vapour, "rain": 0 * h}


def tendency(state: Any, dx: float) -> Any:
    h, u, v = state
    east, north = to_face(h, X) * u, to_face(h, Y) * v
    pv = (1 + vorticity(u, v, dx)) / to_face(to_face(h, X), Y)
    head = h + kinetic_energy(u, v)
    du = to_centre(pv * to_face(north, X), Y) - (head - behind(head, X)) / dx
    dv = -to_centre(pv * to_face(east, Y), X) - (head - behind(head, Y)) / dx
    return np.stack([-divergence(east, north, dx), du, dv])


def diffuse(field: Any) -> Any:
    laplacian = sum(2 * field - ahead(field, axis) - behind(field, axis) for axis in (X, Y))
    fluxes = []
    for axis in (X, Y):
        flux = laplacian - behind(laplacian, axis)
        fluxes.append(flux * (flux * (field - behind(field, axis)) > 0))
    return field + 0.002 * divergence(fluxes[0], fluxes[1], 1)


def advect(water: Any, u: Any, v: Any, dt: float, dx: float, fall_speed: float) -> tuple[Any, Any]:
    """The new water, and what has left through the ground."""
    east = u * np.where(u > 0, behind(water, X), water)
    north = v * np.where(v > 0, behind(water, Y), water)
    water = water - dt * divergence(east, north, dx)

    layers = len(water)
    matrix = np.zeros((*u.shape, layers, layers)) + np.eye(layers)
    matrix[..., 0, 0] += dt * layers * fall_speed
    for face in range(1, layers):
        height = face / layers
        courant = dt * layers * (-4 * height * (1 - height) * divergence(u, v, dx) - fall_speed)
        for source, target, share in ((face - 1, face, courant), (face, face - 1, -courant)):
            matrix[..., source, source] += share.clip(0)
            matrix[..., target, source] -= share.clip(0)
    solved = np.linalg.solve(matrix, np.moveaxis(water, 0, -1)[..., None])
    water = np.moveaxis(solved[..., 0], -1, 0)
    return water, dt * layers * fall_speed * water[0]


def step(fields: Fields, dt: float, dx: float) -> Fields:
    base = state = np.stack([fields[name] for name in "huv"])
    for span in (dt / 3, dt / 2, dt):
        state = base + span * tendency(state, dx)
    h, u, v = diffuse(state)

    vapour, _ = advect(fields["vapour"], u, v, dt, dx, fall_speed=0)
    cloud, fallen = advect(fields["cloud"], u, v, dt, dx, fall_speed=0.5)
    total = vapour + cloud
    vapour = np.minimum(total, saturation(h, len(total)))
    rain = fields["rain"] + fallen
    return {"h": h, "u": u, "v": v, "vapour": vapour, "cloud": total - vapour, "rain": rain}


def budgets(fields: Fields) -> dict[str, float]:
    """Mass and water are conserved. Energy, above that of the fluid at rest, only diffuses away."""
    h = fields["h"]
    energy = h * kinetic_energy(fields["u"], fields["v"]) + (h - h.mean()) ** 2 / 2
    water = (fields["vapour"] + fields["cloud"]).sum(axis=0) + fields["rain"]
    return {"mass": h.mean(), "water": water.mean(), "energy": energy.mean()}
