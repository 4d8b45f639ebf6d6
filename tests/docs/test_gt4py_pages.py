"""The examples on the pages about GT4Py run."""

from pathlib import Path

import pytest

from tests.docs.pages import blocks, build_hosts, filled
from tests.support import run

AIR = """
import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import PARALLEL, Field, computation, horizontal, interval, region

Real = Field[np.float64]

@gtscript.lazy_stencil(backend="numpy")
def smooth(q: Real, out: Real, *, rate: float):
    with computation(PARALLEL), interval(...):
        out = rate * (q[-2, 0, 0] + q[0, 2, 0])

def flux(q: Real):
    from __externals__ import i_start, limited
    with computation(PARALLEL), interval(...), horizontal(region[i_start, :]):
        q = 1.0 if limited else 2.0

def damp(q: Real):
    from __externals__ import order, rate
    with computation(PARALLEL), interval(...):
        q = order * rate
"""

CALLS = """
import numpy as np
vn, weights, out, n_cells = np.array([1.0, 2, 4]), np.ones((1, 3)), np.zeros(1), 1
c2e = np.array([[0, 2, -1]], np.int32)
@gt4py-next.md:python:0@
print(*out)

q, out, (ni, nj, nk) = np.full((5, 5, 1), 10.0), np.zeros((5, 5, 1)), (1, 1, 1)
@gt4py-cartesian.md:python:0@
print(out.sum())

from mymodel.air import damp as definition
externals = {"order": 4, "rate": 0.02}
@gt4py-cartesian.md:python:1@
flux(q)
print(q[0, 0, 0])
"""


@pytest.fixture(scope="module")
def model(new_model):
    mesh = (Path(__file__).parents[1] / "gt4py_next/stencils/mesh.py").read_text()
    _, program, options = blocks("gt4py-next.md", "python")
    modules = {
        "mesh.py": mesh.partition("@gtx.program\ndef divergence")[0] + program,
        "air.py": AIR,
        "tuning.py": options,
    }
    named = ["mesh:divergence", "air", "air:flux", "air:damp"]
    settings = {
        "stencils": [f"mymodel.{each}" for each in named],
        "connectivities": {"C2E": {"neighbors": 3, "skip-values": True}},
        "gt4py-options": "mymodel.tuning:options",
    }
    built = new_model(modules, package="mymodel")
    built.configure(settings, blocks("gt4py-cartesian.md", "toml")[0])
    built.build()
    return built


def test_the_calls_from_python(model):
    assert model.python(filled(CALLS)).stdout.split() == ["5.0", "2.0", "0.08"]


def test_the_calls_from_fortran_and_cpp(model, tmp_path):
    hosts = build_hosts("gt4py", model, tmp_path)
    printed = "".join(run(hosts / name).stdout for name in ("mesh", "air", "air_cpp"))
    assert [float(each) for each in printed.split()] == [7, 6, 1, 1]
