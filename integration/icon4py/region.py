"""Cuts a limited-area grid out of a global one, and orders it as ICON does: the boundary first."""

import numpy as np

ROWS = 12
"""Of cells, counted from the boundary. Those further in get no number."""
ORDERED_ROWS = {"c": 5, "e": 10, "v": 5}
HOLDS = {
    **dict.fromkeys(("neighbor_cell_index", "adjacent_cell_of_edge", "cells_of_vertex"), "c"),
    **dict.fromkeys(("edge_of_cell", "edges_of_vertex"), "e"),
    **dict.fromkeys(("vertex_of_cell", "edge_vertices", "vertices_of_vertex"), "v"),
}


def cut(tables: dict, variables: dict, is_inside: np.ndarray) -> tuple[dict, dict]:
    """Tables count from 0, and have -1 for no neighbour. `is_inside` has a flag for each cell."""
    c2v, e2c, v2c = (
        tables[x] for x in ("vertex_of_cell", "adjacent_cell_of_edge", "cells_of_vertex")
    )
    cell_rows = np.where(is_inside, ROWS + 1, 0)
    for _ in range(ROWS):
        vertex_rows = np.where(v2c < 0, ROWS, cell_rows[v2c]).min(1) + 1
        cell_rows = np.where(is_inside, vertex_rows[c2v].min(1), 0)
    has_vertex = (is_inside[v2c] & (v2c >= 0)).any(1)
    rows = {"c": cell_rows, "e": cell_rows[e2c].sum(1), "v": vertex_rows * has_vertex}

    kept, numbers = {}, {}
    for kind, row in rows.items():
        (inside,) = row.nonzero()
        order = np.argsort(np.minimum(row[inside], ORDERED_ROWS[kind] + 1), kind="stable")
        kept[len(row)] = inside[order]
        numbers[kind] = np.full(len(row) + 1, -1)  # the last one is that of -1
        numbers[kind][inside[order]] = np.arange(len(inside))
        last = 2 * ROWS if kind == "e" else ROWS
        variables = {**variables, f"refin_{kind}_ctrl": np.where(row > last, 0, row)}

    def renumbered(name: str, table: np.ndarray) -> np.ndarray:
        return numbers[HOLDS[name]][table[kept[len(table)]]]

    return (
        {name: renumbered(name, table) for name, table in tables.items()},
        {name: values[kept[len(values)]] for name, values in variables.items()},
    )
