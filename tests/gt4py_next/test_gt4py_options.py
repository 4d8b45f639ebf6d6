"""Programs that `gt4py-options` covers go through GT4Py's own optimiser, still with no mesh."""

import gt4py.next as gtx
import numpy as np
import pytest

from tests import targets
from tests.gt4py_next.conftest import CONNECTIVITIES, SOURCES, Runner

pytestmark = pytest.mark.slow

TUNING = """
    from pathlib import Path
    from gt4py.next.program_processors.runners.dace import transformations

    def options(program, target):
        def note(sdfg):
            Path(f"optimised_{program}").touch()

        if program == "smooth_in_place":
            return None
        return {"optimization_hooks": {transformations.GT4PyAutoOptHook.TopLevelDataFlowPre: note}}
"""
OPTIMISED = {"mesh": ["diffuse"], "grid": ["momentum", "share"]}


@pytest.fixture(scope="module")
def tuned(new_model):
    names = [f"optimised.{module}:{name}" for module in OPTIMISED for name in OPTIMISED[module]]
    settings = targets.settings(
        stencils=[*names, "optimised.grid:smooth_in_place"], connectivities=CONNECTIVITIES
    )
    settings["gt4py-options"] = "optimised.tuning:options"
    built = new_model({**SOURCES, "tuning.py": TUNING}, settings, package="optimised")
    built.build()
    return built


@pytest.fixture(scope="module")
def mesh(tuned):
    return tuned.load("mesh")


def test_the_options_reach_the_optimiser(tuned):
    noted = {each.name.removeprefix("optimised_") for each in tuned.root.glob("optimised_*")}
    assert noted == {"diffuse", "momentum", "share"}


@pytest.mark.parametrize(("cells", "edges"), [(4, 9), (700, 300)])
def test_one_build_serves_each_mesh(tuned, target, mesh, field, tables, cells, edges):
    runner, provider = Runner(tuned, target), tables(cells, edges)
    weights = field({mesh.Cell: cells, mesh.C2EDim: 3})
    given = (field({mesh.Cell: cells}), weights, field({mesh.Cell: cells}), 1, cells)
    runner.matches_embedded(mesh, "diffuse", *given, offset_provider=provider)

    rows = {mesh.Cell: (1, cells + 1), mesh.C2EDim: 3}
    provider["C2E"] = gtx.as_connectivity(rows, mesh.Edge, provider["C2E"].ndarray)
    with pytest.raises(ValueError, match=r"table 'C2E'.*origin\[0\] == 0"):
        runner.shim(mesh, "diffuse")(*runner.placed(given), offset_provider=provider)


def test_tuples_and_scans(tuned, target, field):
    runner, grid = Runner(tuned, target), tuned.load("grid")

    def columns(**options):
        return field({grid.X: (2, 6), grid.K: 5}, **options)

    air = grid.Air(grid.Wind(columns(), columns()), 1.2)
    runner.matches_embedded(grid, "momentum", air, (1.0, -1.0), grid.Wind(columns(), columns()))
    counts, out = (columns(dtype=np.int32, between=(0, 3)) for _ in range(2))
    runner.matches_embedded(grid, "share", counts, out)
