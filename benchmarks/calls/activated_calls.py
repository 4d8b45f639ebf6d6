"""What a call through a model's own object costs beyond its shim's. Run it with and without `-O`.

It needs GT4Py.
"""

import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

MODEL = """\
import dace
import gt4py.next as gtx
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import PARALLEL, computation, interval

N, RATE, FLOOR, CEILING = dace.symbol("N"), 2.0, 0.0, 9.0
Column = gtx.Field[gtx.Dims[gtx.Dimension("K")], float]


@dace.program
def in_dace(a: dace.float64[N], out: dace.float64[N], factor: dace.float64):
    for i in range(N):
        out[i] = min(max(RATE * factor * a[i], FLOOR), CEILING)


@gtx.field_operator
def scaled(a: Column, factor: float) -> Column:
    return 2.0 * factor * a


@gtx.program(backend=gtx.gtfn_cpu)
def in_next(a: Column, out: Column, factor: float):
    scaled(a, factor, out=out)


@gtscript.stencil(backend="gt:cpu_ifirst")
def in_gtscript(a: gtscript.Field[float], out: gtscript.Field[float], factor: float):
    with computation(PARALLEL), interval(...):
        out = 2.0 * factor * a
"""
PLACE = "origin=(0, 0, 0), domain=(1, 1, 1)"
NAMED = "a=a, out=out, factor=2.0"
CALLS = {
    "DaCe": ("in_dace(a, out, 2.0)",) * 2,
    "gt4py.next": (f"in_next({NAMED}, offset_provider={{}})",) * 2,
    "GTScript": (f"in_gtscript(a, out, 2.0, {PLACE})",) * 2,
    "GTScript's `run`": (
        f"in_gtscript.run({NAMED}, _origin_=(0, 0, 0), _domain_=(1, 1, 1), exec_info={{}})",
        f"in_gtscript({NAMED}, {PLACE})",
    ),
}
"""Through the model's object, and through the shim."""


def main(root: Path) -> None:
    (root / "calls").mkdir()
    (root / "calls/__init__.py").touch()
    (root / "calls/ops.py").write_text(MODEL)
    (root / "pyproject.toml").write_text('[project]\nname = "calls"\n[tool.gt-aot]\n')
    subprocess.run([sys.executable, "-m", "gt_aot", "build", "-q", root], check=True)
    sys.path.insert(0, str(root))
    import calls.aot.ops

    calls.aot.activate()
    import calls.ops

    for frontend, codes in CALLS.items():
        a, out = np.ones((2, 1, 1, 1) if "GTScript" in frontend else (2, 1))
        best = [float("inf")] * 2
        for side, module in [(0, calls.ops), (1, calls.aot.ops)] * 15:
            out[...] = 0
            names = {**vars(module), "a": a, "out": out}
            best[side] = min(
                best[side], timeit.timeit(codes[side], number=10_000, globals=names) * 100
            )
            if out.item() != 4:
                sys.exit(f"{frontend} gives a wrong result")
        print(f"{frontend:18}{best[0]:6.2f} µs, {best[0] - best[1]:5.2f} more than the shim")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
