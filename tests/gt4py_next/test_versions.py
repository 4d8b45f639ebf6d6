"""An untested GT4Py is probed by a build, a record and a built model, for both frontends."""

import importlib
import sys

import pytest
import tomllib

from tests.versions import pretending

OPS = """
import gt4py.next as gtx

X = gtx.Dimension("X")
Line = gtx.Field[gtx.Dims[X], float]

@gtx.field_operator
def _add(a: Line) -> Line:
    return a + 1.0

@gtx.program
def add(a: Line):
    _add(a, out=a)
"""

AIR = """
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval

@gtscript.lazy_stencil(backend="numpy")
def warm(t: Field[float]):
    with computation(PARALLEL), interval(...):
        t = t + 2.0
"""

RUN = """
import gt4py.next as gtx, numpy as np
from forced import air, aot, ops

a, t = gtx.zeros({ops.X: 1}), np.zeros((1, 1, 1))
ops.add.with_backend(aot.gt4py_backend())(a)
aot.gt4py_stencil("forced.air:warm")(t)
aot.gt4py_stencil(air.warm.builder._definition)(t)
print(a.asnumpy()[0], t.item())
"""

WARNING = "GT4Py 1.3.0 is installed, and gt-aot is tested with 1.2.1 to"
CURE = 'Install "gt4py>=1.2.1,<='


@pytest.fixture(scope="module")
def forced(new_model, tmp_path_factory):
    """A model that was built beside a newer GT4Py, and what its build printed."""
    model = new_model({"ops.py": OPS, "air.py": AIR}, package="forced")
    return model, model.build(env=pretending(tmp_path_factory.mktemp("site"), "gt4py", "1.3.0"))


@pytest.mark.parametrize(
    "module",
    [
        "frontends.probes.gt4py_next",
        "frontends.probes.gt4py_cartesian",
        "runtime.python.gt4py_backend_probes",
    ],
)
def test_the_installed_gt4py_passes(module):
    for probe in importlib.import_module(f"gt_aot.{module}").PROBES.values():
        probe()


def test_a_newer_one_builds_and_runs_with_a_warning(forced, tmp_path):
    model, report = forced
    assert report["log"].count(WARNING) == 1
    done = model.python(RUN, env=pretending(tmp_path, "gt4py", "1.3.0"))
    assert done.stdout.split() == ["1.0", "4.0"]
    assert WARNING in done.stderr


def test_a_newer_one_is_recorded_with_a_warning(forced, new_model, tmp_path):
    model = new_model({"ops.py": OPS}, package="noted")
    # The backend's own probes run too, and must stay out of the record.
    code = "import forced.aot as a; a.gt4py_backend(); from noted.ops import *"
    code += "; add(gtx.zeros({X: 1}))"
    env = pretending(tmp_path, "gt4py", "1.3.0")
    env["PYTHONPATH"] += f":{forced[0].root}"
    done = model.command("record", "--", sys.executable, "-c", code, env=env)
    assert done.stderr.count(f"gt-aot: warning: {WARNING}") == 1
    assert "is left out" not in done.stderr
    recorded = tomllib.loads((model.root / "gt-aot.recorded.toml").read_text())
    assert recorded == {"version": 2, "stencils": ["noted.ops:add"]}


def test_a_record_stops_where_calls_cannot_be_watched(new_model, tmp_path):
    model = new_model({})
    change = "from gt4py.next.ffront.decorator import Program; Program.__call__ = print"
    env = pretending(
        tmp_path, "gt4py", "1.3.0", change, after="gt4py.next.program_processors.runners.gtfn"
    )
    done = model.command(
        "record", "--", sys.executable, "-c", "import gt4py.next", env=env, check=False
    )
    assert done.returncode == 1
    assert 'fails the probe "what a model uses can be noted' in done.stderr
    assert CURE in done.stderr


def test_the_backend_refuses_one_that_fails_a_probe(forced, tmp_path):
    change = "from gt4py.next import backend; backend.Backend.__init__ = None"
    env = pretending(tmp_path, "gt4py", "1.3.0", change, after="gt4py.next")
    code = "import forced.aot; forced.aot.gt4py_backend()"
    last = forced[0].python(code, env=env, check=False).stderr.splitlines()[-1]
    assert "it fails the probe \"a backend's `compile` gives what is called" in last
    assert CURE in last


@pytest.mark.parametrize("command", ["build", "list", "doctor"])
def test_each_command_names_the_probe_that_fails(forced, tmp_path, command):
    change = "from gt4py.next import common; common.connectivity_for_cartesian_shift = None"
    env = pretending(tmp_path, "gt4py", "1.3.0", change, after="gt4py.next")
    done = forced[0].command(command, env=env, check=False)
    assert done.returncode == 1
    assert (done.stdout + done.stderr).count('fails the probe "`field(K + 1)` reads') == 1
    assert CURE in done.stdout + done.stderr


def test_a_gtscript_fault_is_not_blamed_on_the_module_that_imports_it(forced, tmp_path):
    change = "from gt4py.cartesian import gtscript; del gtscript._set_arg_dtypes"
    env = pretending(tmp_path, "gt4py", "1.3.0", change, after="gt4py.cartesian.gtscript")
    error = forced[0].build_error(env=env)
    assert error.startswith(f"gt-aot: error: {WARNING}")
    assert "_set_arg_dtypes" in error


def test_doctor_names_an_older_one_with_no_project(new_model, tmp_path):
    env = pretending(tmp_path, "gt4py", "1.1.12")
    done = new_model({}).command("doctor", tmp_path, env=env, check=False)
    (line,) = (each for each in done.stdout.splitlines() if each.startswith("FAIL"))
    assert "GT4Py 1.1.12 is installed" in line
    assert "Python 3.12 or later" in line


def test_a_dace_that_cannot_be_used_leaves_gt4py_stencils_alone(new_model, tmp_path):
    model = new_model({"ops.py": OPS, "air.py": AIR})
    model.build()
    # GT4Py 1.2.1 itself needs that class, as it is imported.
    change = "import gt4py.next; del dace.frontend.common.op_repository.Replacements"
    env = pretending(tmp_path, "dace", "2.1.0", change, after="gt4py.cartesian")
    report = model.build(env=env | {"DACE_optimizer_autotile_size": "7"})
    assert (report["lowered"], report["compiled"]) == ([], [])

    model.edit("ops.py", "1.0", "3.0")
    model.edit("air.py", "2.0", "4.0")
    model.build(env=env)
    code = f"""
        import gt4py.next as gtx, numpy as np
        from {model.package}.aot import air, ops
        a, t = gtx.zeros({{gtx.Dimension("X"): 1}}), np.zeros((1, 1, 1))
        ops.add(a), air.warm(t)
        print(a.asnumpy()[0], t.item())
    """
    assert model.python(code).stdout.split() == ["3.0", "4.0"]


def test_such_a_dace_is_refused_where_an_option_asks_for_an_sdfg(new_model, tmp_path):
    modules = {"ops.py": OPS, "tuning.py": "def tune(sdfg, target): pass"}
    model = new_model(modules, {"optimize": "needs_dace.tuning:tune"}, package="needs_dace")
    change = "del dace.frontend.common.op_repository.Replacements"
    error = model.build_error(env=pretending(tmp_path, "dace", "2.1.0", change, "gt4py.next"))
    assert "DaCe 2.1.0 is installed" in error
    assert "Traceback" not in error
