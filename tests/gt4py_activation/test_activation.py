"""GT4Py models run their own stencil objects prebuilt, whichever compiled backend they name."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support import run

SOURCES = {each.name: each.read_text() for each in Path(__file__).parent.glob("model/*.py")}
NEXT = """
import gt4py.next as gtx, numpy as np
from active_gt4py.mesh import *
a, out = (gtx.as_field([K], np.array([1.0, 2.0, 3.0])) for _ in range(2))
"""
GTSCRIPT = """
import numpy as np
from active_gt4py.air import *
a, out = np.arange(3.0).reshape(3, 1, 1) ** 2, np.zeros((3, 1, 1))
"""


@pytest.fixture(scope="module")
def activated(new_model):
    named = ("mesh:accumulate", "mesh:squared", "air:second_order", "air:doubled")
    model = new_model(SOURCES, {"stencils": [f"active_gt4py.{x}" for x in named]}, "active_gt4py")
    model.build()

    def python(start, code, *options, check=True, **env):
        prefix = (sys.executable, "-m", "active_gt4py.aot", "--run", *options, "--")
        command = (sys.executable, "-c", start + textwrap.dedent(code))
        return run(*prefix, *command, env={"PATH": os.devnull, **env}, cwd=model.root, check=check)

    python.root = model.root
    return python


def test_programs_and_operators_run_without_being_parsed(activated):
    code = """
        unbuilt.compile(offset_provider={})
        accumulate.compile(offset_provider={})(a, out=out, offset_provider={}, enable_jit=False)
        squared(out, out=a, domain={K: (1, 3)})
        stages = {"past_stage", "foast_stage"}
        print(a.ndarray, [stages & vars(x).keys() for x in (accumulate, squared, total)])
        unbuilt.with_backend(None)(a, out, offset_provider={})
        print(out.ndarray)
    """
    lines = activated(NEXT, code).stdout.splitlines()
    assert lines == ["[  1.  36. 144.] [set(), set(), set()]", "[1.0000e+00 1.2960e+03 2.0736e+04]"]


def test_gt4pys_metrics_count_the_calls(activated):
    code = """
        from gt4py.next.instrumentation import metrics
        accumulate(a, out); accumulate(a, out)
        (source,) = metrics.sources.values()
        counts = [len(source.metrics[x].samples) for x in ("total", "compute")]
        print(source.metadata["name"], counts)
    """
    assert activated(NEXT, code, GT4PY_COLLECT_METRICS_LEVEL=10).stdout == "accumulate [2, 2]\n"


@pytest.mark.parametrize(
    ("call", "env", "cause"),
    [
        ("accumulate(a, out)", {"WEIGHT": 3}, "mesh:accumulate is not what was built"),
        ("accumulate(a, out)", {"BACKWARD": 1}, "mesh:accumulate is not what was built"),
        ("squared(a, out=out)", {"REAL": "float32"}, "mesh:squared is not what was built"),
        ("unbuilt(a, out)", {}, "mesh:unbuilt was not built into active_gt4py"),
    ],
)
def test_a_program_that_differs_or_is_missing_is_refused(activated, call, env, cause):
    assert cause in activated(NEXT, call, check=False, **env).stderr


def test_a_gtscript_stencil_is_a_stencil_object(activated):
    code = """
        from gt4py.cartesian.stencil_object import StencilObject
        reference, expected, infos = made("numpy"), out.copy(), [{"__aggregate_data": True}, {}]
        made(order=4)  # not built, and never called
        second_order(a, out, factor=0.5, exec_info=infos[0])
        reference(a, expected, factor=0.5, exec_info=infos[1])
        assert isinstance(second_order, StencilObject) and second_order.backend == "gt:cpu_ifirst"
        for name in ("field_info", "domain_info", "parameter_info", "constants"):
            assert getattr(second_order, name) == getattr(reference, name), name
        for name in ("origin", "domain"):
            assert infos[0][name] == infos[1][name], name
        assert infos[1].keys() <= infos[0].keys() and infos[0]["difference"]["ncalls"] == 1
        assert (out == expected).all()
        frozen = made().freeze(origin={"a": (1, 0, 0), "out": (2, 0, 0)}, domain=(1, 1, 1))
        frozen(a=a, out=out, factor=1.0)
        doubled(out)
        print(out.ravel())
    """
    assert activated(GTSCRIPT, code).stdout == "[ 4.  8. 14.]\n"


@pytest.mark.parametrize(
    ("made", "env", "cause"),
    [
        ("made(order=4)", {}, "was not built with order = 4"),
        ("made(real=np.float32)", {}, "is not what was built"),
        ("made(literal_float_precision=32)", {}, "is not what was built"),
        ("made()", {"SHIFT": 2}, "is not what was built"),
    ],
)
def test_a_gtscript_stencil_that_differs_is_refused(activated, made, env, cause):
    error = activated(GTSCRIPT, f"{made}(a, out, factor=1.0)", check=False, **env).stderr
    assert f"RuntimeError: active_gt4py.air:difference {cause}" in error


def test_orchestration_is_refused_before_dace_parses(activated):
    code = """
        import dace
        lazy = gtscript.lazy_stencil("dace:cpu", doubled.builder._definition)
        @dace.program
        def whole(a):
            lazy(a)
        whole.to_sdfg(a)
    """
    script = Path(activated.root, "orchestrated.py")
    script.write_text(GTSCRIPT + textwrap.dedent(code))
    error = activated("", f"import runpy; runpy.run_path({str(script)!r})", check=False).stderr
    assert "choose a backend that does not orchestrate" in error


@pytest.mark.full
def test_what_is_missing_may_go_to_the_jit(activated):
    code = "unbuilt(a, out); unbuilt(out, a); print(a.ndarray)"
    done = activated(NEXT, code, "--missing", "jit", PATH=os.environ["PATH"])
    assert done.stdout == "[ 1. 16. 81.]\n"
    assert done.stderr.count("It goes to its own JIT") == 1
