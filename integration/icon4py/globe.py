"""Writes an icosahedral mesh of the Earth, or of a region, as a grid file of ICON."""

import argparse

import netCDF4
import numpy as np
import region
from scipy.spatial import ConvexHull

RADIUS = 6.371229e6


def write(path, splits: int, limited_area: bool = False) -> None:
    """It has 20 × 4^splits cells, or about as many north of 30° N.

    An edge's normal points from its first cell to its second.
    """
    splits += limited_area
    golden = (1 + 5**0.5) / 2
    corners = [(0, short, long) for short in (1, -1) for long in (golden, -golden)]
    vertices = _unit(np.array([np.roll(each, turn) for each in corners for turn in range(3)]))
    for _ in range(splits):
        vertices = np.vstack([vertices, _unit(vertices[_triangles(vertices)[1]].sum(1))])
    vertices = vertices @ np.array([[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]])  # off the poles
    vertices = vertices[_along_a_curve(vertices)]
    c2v, e2v, c2e = _triangles(vertices)
    order = _along_a_curve(_unit(vertices[c2v].sum(1)))
    c2v, c2e = c2v[order], c2e[order]
    e2c, v2e, v2c = _inverse(c2e, 2), _inverse(e2v, 6), _inverse(c2v, 6)

    a, b, c = vertices[c2v].transpose(1, 0, 2)
    cells, edges = _unit(np.cross(b - a, c - a)), _unit(vertices[e2v].sum(1))
    along, across = (np.diff(ends, axis=1)[:, 0] for ends in (vertices[e2v], cells[e2c]))
    lengths, duals = _arc(*vertices[e2v].swapaxes(0, 1)), _arc(*cells[e2c].swapaxes(0, 1))
    turns = np.sign((np.cross(edges, along) * across).sum(1))
    is_first = e2v[v2e, 0] == np.arange(len(vertices))[:, None]
    own = np.arange(len(cells))[:, None]
    tables = {
        "edge_of_cell": c2e,
        "vertex_of_cell": c2v,
        "neighbor_cell_index": e2c[c2e].sum(2) - own,
        "adjacent_cell_of_edge": e2c,
        "edge_vertices": e2v,
        "edges_of_vertex": v2e,
        "cells_of_vertex": v2c,
        "vertices_of_vertex": np.where(v2e < 0, -1, e2v[v2e, is_first.astype(int)]),
    }
    solid_angles = 2 * np.arctan2(np.linalg.det(vertices[c2v]), 1 + (a * b + b * c + c * a).sum(1))
    variables = {
        "cell_area": solid_angles * RADIUS**2,
        "dual_area": ((lengths * duals / 4)[v2e] * (v2e >= 0)).sum(1),
        "edge_length": lengths,
        "dual_edge_length": duals,
        "edge_cell_distance": _arc(edges[:, None], cells[e2c]),
        "edge_vert_distance": _arc(edges[:, None], vertices[e2v]),
        "edge_system_orientation": turns,
        "orientation_of_normal": np.where(e2c[c2e, 0] == own, 1, -1),
        "edge_orientation": np.where(is_first, 1, -1) * turns[v2e] * (v2e >= 0),
    }
    for kind, points in {"c": cells, "e": edges, "v": vertices}.items():
        variables[f"{kind}lon"] = np.arctan2(points[:, 1], points[:, 0])
        variables[f"{kind}lat"] = np.arcsin(points[:, 2])
        variables[f"refin_{kind}_ctrl"] = np.zeros(len(points), int)
    if limited_area:
        tables, variables = region.cut(tables, variables, cells[:, 2] > 0.5)
    variables |= {name: table + 1 for name, table in tables.items()}
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"uuidOfHGrid": "globe", "grid_root": 1, "grid_level": splits})
        for name in ("cell", "edge", "vertex"):
            file.createDimension(name, len(variables[f"{name[0]}lon"]))
        for name, values in variables.items():
            axes = [file.createDimension(f"{name}_{n}", n) for n in values.T.shape]
            file.createVariable(name, values.dtype, axes)[:] = values.T


def _triangles(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's vertices, anticlockwise; each edge's vertices; each cell's edges."""
    c2v = ConvexHull(vertices).simplices
    c2v = np.where(np.linalg.det(vertices[c2v])[:, None] > 0, c2v, c2v[:, ::-1])
    sides = np.sort(np.stack([c2v, np.roll(c2v, -1, 1)], 2), 2)
    e2v, c2e = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
    return c2v, e2v, c2e.reshape(-1, 3)


def _along_a_curve(points: np.ndarray) -> np.ndarray:
    """Their order on a Z-curve. As in ICON's own grids, neighbours then lie close in memory."""
    bits = 10
    boxes = ((points + 1) / 2 * (2**bits - 1)).astype(np.int64)
    digits = ((boxes[:, axis] >> n & 1) << 3 * n + axis for axis in range(3) for n in range(bits))
    return np.argsort(sum(digits), kind="stable")


def _inverse(table: np.ndarray, width: int) -> np.ndarray:
    """For each entry, the rows that hold it, filled up with -1."""
    order = np.argsort(table, axis=None, kind="stable")
    entries = table.ravel()[order]
    rows = np.full((entries[-1] + 1, width), -1)
    rows[entries, np.arange(order.size) - np.searchsorted(entries, entries)] = order // len(table.T)
    return rows


def _arc(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return RADIUS * np.arccos((start * end).sum(-1))


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.linalg.norm(points, axis=-1, keepdims=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", metavar="FILE.nc")
    parser.add_argument("--splits", type=int, default=3, help="20 × 4^SPLITS cells")
    parser.add_argument("--limited-area", action="store_true")
    write(**vars(parser.parse_args()))
