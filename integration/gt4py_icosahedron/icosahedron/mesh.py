"""Triangles on the unit sphere, from an icosahedron whose faces are split in four, many times."""

import itertools
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Mesh:
    """An edge's normal points from its first cell to its second."""

    vertices: np.ndarray
    centres: np.ndarray
    areas: np.ndarray
    e2v: np.ndarray
    e2c: np.ndarray
    c2e: np.ndarray
    v2c: np.ndarray
    outward: np.ndarray
    """For each edge of a cell, 1 where the normal leaves the cell and -1 where it enters."""


def generate(splits: int) -> Mesh:
    """It has 20 × 4^splits cells."""
    vertices, c2v = _icosahedron()
    for _ in range(splits):
        e2v, c2e, _ = _edges(c2v)
        (a, b, c), (ab, bc, ca) = c2v.T, c2e.T + len(vertices)
        vertices = np.vstack([vertices, _unit(vertices[e2v].sum(1))])
        c2v = np.transpose([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]], (2, 0, 1))
        c2v = c2v.reshape(-1, 3)

    e2v, c2e, outward = _edges(c2v)
    e2c = np.empty_like(e2v)
    e2c[c2e, (outward < 0).astype(int)] = np.arange(len(c2v))[:, None]
    order = np.argsort(c2v, axis=None, kind="stable")
    corners = c2v.ravel()[order]
    v2c = np.full((len(vertices), 6), -1)
    v2c[corners, np.arange(corners.size) - np.searchsorted(corners, corners)] = order // 3

    a, b, c = vertices[c2v].transpose(1, 0, 2)
    areas = 2 * np.arctan2(np.linalg.det(vertices[c2v]), 1 + (a * b + b * c + c * a).sum(1))
    tables = (np.asfortranarray(each, np.int32) for each in (e2v, e2c, c2e, v2c))
    return Mesh(vertices, _unit(a + b + c), areas, *tables, outward)


def _icosahedron() -> tuple[np.ndarray, np.ndarray]:
    golden = (1 + 5**0.5) / 2
    corners = [(0, short, long) for short in (1, -1) for long in (golden, -golden)]
    vertices = _unit(np.array([np.roll(each, turn) for each in corners for turn in range(3)]))
    faces = [
        face if np.linalg.det(vertices[face]) > 0 else face[::-1]
        for face in map(list, itertools.combinations(range(12), 3))
        if (vertices[face] @ vertices[face].T > 0).all()
    ]
    return vertices, np.array(faces)


def _edges(c2v: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sides = np.stack([c2v, np.roll(c2v, -1, 1)], 2)
    e2v, c2e = np.unique(np.sort(sides, 2).reshape(-1, 2), axis=0, return_inverse=True)
    return e2v, c2e.reshape(-1, 3), np.where(sides[..., 0] < sides[..., 1], 1.0, -1.0)


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.linalg.norm(points, axis=1, keepdims=True)
