"""`gt-aot record --compile` runs a GT4Py model with no JIT, and its record serves other runs."""

import os
import sys
from pathlib import Path

from tests.support import run

SOURCES = {each.name: each.read_text() for each in Path(__file__).parent.glob("model/*.py")}
RECORD = (sys.executable, "-m", "gt_aot", "record", "--compile", "--")
GATHER = """
import gt4py.next as gtx
from gt4py.next import neighbor_sum

Cell, Edge = gtx.Dimension("Cell"), gtx.Dimension("Edge")
E2CDim = gtx.Dimension("E2C", gtx.DimensionKind.LOCAL)
E2C = gtx.FieldOffset("E2C", Cell, (Edge, E2CDim))

@gtx.field_operator(backend=gtx.gtfn_cpu)
def doubled(a: gtx.Field[[Cell], float]) -> gtx.Field[[Cell], float]:
    return 2.0 * a

@gtx.field_operator
def _gather(a: gtx.Field[[Cell], float], halve: bool) -> gtx.Field[[Edge], float]:
    total = neighbor_sum(a(E2C), axis=E2CDim)
    return 0.5 * total if halve else total

@gtx.program(backend=gtx.gtfn_cpu)
def gather(a: gtx.Field[[Cell], float], halve: bool, out: gtx.Field[[Edge], float]):
    _gather(a, halve, out=out)

def main(skip):
    import numpy as np
    entries = np.array([[0, 1], [1, -1 if skip else 0]], np.int32)
    table = gtx.as_connectivity([Edge, E2CDim], Cell, entries, skip_value=-1 if skip else None)
    a, out = gtx.as_field([Cell], np.array([1.0, 2.0])), gtx.zeros({Edge: 2})
    doubled(a, out=a)
    gather.compile(halve=[False], offset_provider={"E2C": table})
    gather(a, skip, out, offset_provider={"E2C": table})
    print(out.ndarray)
"""


def activated(model):
    return (sys.executable, "-m", f"{model.package}.aot", "--run", "--")


def test_a_factory_in_single_precision(new_model):
    model = new_model({"factory.py": SOURCES["factory.py"]})
    single = {"MODEL_PRECISION": 32, "GT4PY_LITERAL_FLOAT_PRECISION": 32}

    def printed(prefix, *words, **env):
        command = (*prefix, sys.executable, "-m", f"{model.package}.factory", *words)
        return run(*command, cwd=model.root, env={**single, **env}).stdout

    assert printed(RECORD, "gt:cpu_kfirst", 2, "edge") == printed((), "numpy", 2, "edge")
    report = model.build()
    assert (report["stencils"], report["lowered"], report["compiled"]) == (2, [], [])
    assert 'layout = ["K", "J", "I"]' in (model.root / "gt-aot.recorded.toml").read_text()
    other = printed(activated(model), "dace:cpu", 3, "inner", PATH=os.devnull)
    assert other == printed((), "numpy", 3, "inner")


def test_a_mesh_without_skip_values_serves_one_with(new_model):
    model = new_model({"mesh.py": GATHER})
    code = f"from {model.package}.mesh import main; main(%s)"
    assert run(*RECORD, sys.executable, "-c", code % False, cwd=model.root).stdout == "[6. 6.]\n"
    report = model.build()
    assert (report["stencils"], report["lowered"], report["compiled"]) == (2, [], [])
    command = (*activated(model), sys.executable, "-c", code % True)
    assert run(*command, cwd=model.root, env={"PATH": os.devnull}).stdout == "[3. 2.]\n"
