"""What a build finds, what it does again after an edit, and what it refuses."""

import numpy as np
import pytest

HEADER = """\
import dace
import numpy as np
from gt4py.cartesian.gtscript import *

Real = Field[np.float64]
"""

HELPERS = f"""{HEADER}
@function
def twice(q):
    return 2.0 * q
"""

OPS = f"""{HEADER}
from . import constants
from .helpers import twice

@stencil(backend="gt:gpu")
def double(q: Real):
    with computation(PARALLEL), interval(...):
        q = twice(q)  # a comment

def add(q: Real):
    with computation(PARALLEL), interval(...):
        q += constants.STEP

add_first = stencil("gt:cpu_kfirst", add)
constants.STEP += 10
add_later = lazy_stencil("dace:gpu", add, eager=True)
"""


def applied(model):
    code = f"""
        import numpy as np
        from {model.package}.aot import ops
        for name in ops.__all__:
            q = np.ones((1, 1, 1))
            getattr(ops, name)(q)
            print(name, q.item())
    """
    return dict(line.split() for line in model.python(code).stdout.splitlines())


def test_only_what_changed_is_built_again_and_gt4py_compiles_nothing(new_model):
    model = new_model({"ops.py": OPS, "helpers.py": HELPERS, "constants.py": "STEP = 1.0"})
    assert model.build()["stencils"] == 3
    assert applied(model) == {"double": "2.0", "add_first": "2.0", "add_later": "12.0"}
    assert not list(model.root.glob(".gt_cache*"))

    model.edit("ops.py", "q = twice(q)  # a comment", "# another\n        q = twice(q)")
    model.edit("constants.py", "1.0", "5.0")
    lowered = model.build(env={"PYTHONHASHSEED": "7"})["lowered"]
    assert sorted(lowered) == [f"{model.package}.ops:add_{each}" for each in ("first", "later")]

    model.edit("helpers.py", "2.0", "3.0")
    assert model.build()["lowered"] == [f"{model.package}.ops:double"]
    assert applied(model) == {"double": "3.0", "add_first": "6.0", "add_later": "16.0"}


FAULTY = f"""{HEADER}
@stencil(backend="numpy")
def syntax(q: Real):
    with computation(PARALLEL), interval(...):
        for n in q:
            q = n

@lazy_stencil(backend="numpy")
def no_externals(q: Real):
    from __externals__ import gain
    with computation(PARALLEL), interval(...):
        q = gain

@stencil(backend="debug")
def open_interval(q: Real, top: float):
    with computation(PARALLEL), interval(0, top):
        q = 0

@stencil(backend="numpy")
def keyword(q: Real, domain: float):
    with computation(PARALLEL), interval(...):
        q = domain

@stencil(backend="dace:cpu")
def fine(q: Real, out: Real):
    with computation(PARALLEL), interval(...):
        out = q[1, 0, 0]

@dace.program
def too_wide(q: dace.float64[4, 4, 4], out: dace.float64[4, 4, 4]):
    fine(q, out, origin=(0, 0, 0), domain=(4, 4, 4))
"""


def test_faults_are_reported_together_with_their_causes(new_model):
    error = new_model({"ops.py": FAULTY}).build_error()
    assert "5 stencils cannot be compiled" in error
    for cause in (
        "ops:syntax: GT4Py cannot parse it",
        "ops:no_externals: it has no value for the externals gain. List them under `variants`",
        "ops:open_interval: an interval ends at `top`, which is no integer parameter",
        "ops:keyword: its parameter `domain` is a keyword of every call",
        "`fine` is called on 4 points along I, but `q` has room for 3",
    ):
        assert cause in error


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            {"gian": [1]},
            "fixes `gian`, which is no parameter or external of faulty.ops:no_externals",
        ),
        (
            {"gain": ["high"]},
            "gives the external `gain` of faulty.ops:no_externals the value 'high'",
        ),
    ],
)
def test_faulty_variants(new_model, values, message):
    settings = {"variants": {"faulty.ops:no_externals": values}}
    assert message in new_model({"ops.py": FAULTY}, settings, package="faulty").build_error()


AT_IMPORT = f"""{HEADER}
@stencil(backend="gt:gpu")
def fill(q: Real, value: float):
    with computation(PARALLEL), interval(...):
        q = value

table = np.zeros((1, 1, 1))
fill(table, 4.0)
SCALE = table.item() * len(fill.field_info)

@stencil(backend="numpy")
def scale(q: Real):
    with computation(PARALLEL), interval(...):
        q *= SCALE
"""


def test_a_model_may_run_a_stencil_as_it_is_imported_and_optimise_the_sdfg(new_model):
    modules = {"ops.py": AT_IMPORT, "tuning.py": "def keep(sdfg, target): sdfg.validate()"}
    model = new_model(modules, {"optimize": "early.tuning:keep"}, package="early")
    model.build()
    q = np.ones((2, 2, 2))
    model.shims("ops").scale(q)
    assert (q == 4).all()
