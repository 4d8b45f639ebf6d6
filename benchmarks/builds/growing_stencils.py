"""Stencils of any size, of the kinds whose guards, code or lowering could grow faster than they."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path

from gt_aot import emit, frontends
from gt_aot.manifest import BuiltStencil, Model
from gt_aot.stencil import Connectivity, Lowered, Options, Stencil

OPTIONS = Options(targets=("cpu", "cuda"), connectivities=(("E2C", Connectivity(2)),))

_NEXT = """\
import gt4py.next as gtx

Cell, Edge = gtx.Dimension("Cell"), gtx.Dimension("Edge")
K = gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
E2CDim = gtx.Dimension("E2C", gtx.DimensionKind.LOCAL)
E2C = gtx.FieldOffset("E2C", source=Cell, target=(Edge, E2CDim))
Cells, Edges = gtx.Field[gtx.Dims[Cell, K], float], gtx.Field[gtx.Dims[Edge, K], float]
"""


def listed(template: str, count: int, separator: str = ", ") -> str:
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


def switches(count: int) -> str:
    """Optional tendencies, each behind its own switch, and then a gather of their sum."""
    parameters = listed("d{n}: Cells, on{n}: bool", count)
    steps = listed("    if on{n}:\n        t = t + d{n}", count, "\n")
    return f"""{_NEXT}
@gtx.field_operator
def operator(t: Cells, {parameters}) -> Edges:
{steps}
    return t(E2C[1]) - t(E2C[0])

@gtx.program
def stencil(t: Cells, {parameters}, out: Edges):
    operator(t, {listed("d{n}, on{n}", count)}, out=out)
"""


def outputs(count: int) -> str:
    """One statement with many outputs and no `domain`, so that each has its own."""
    return f"""{_NEXT}
@gtx.field_operator
def operator(a: Cells, b: Cells) -> tuple[{listed("Cells", count)}]:
    shared = a * b
    return {listed("shared + {n}.5 * a", count)}

@gtx.program
def stencil(a: Cells, b: Cells, {listed("out{n}: Cells", count)}):
    operator(a, b, out=({listed("out{n}", count)}))
"""


def arguments(count: int) -> str:
    """A GTScript stencil, half of whose fields are inputs and half outputs."""
    return f"""\
from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval

def stencil({listed("a{n}: Field[float], out{n}: Field[float]", count // 2)}):
    with computation(PARALLEL), interval(...):
{listed("        out{n} = a{n}[1, 0, 0] + {n}.5 * a{n}", count // 2, chr(10))}
"""


def statements(count: int) -> str:
    """A DaCe program of array statements, each of which uses the one before."""
    return f"""\
import dace

N, M = dace.symbol("N"), dace.symbol("M")

@dace.program
def stencil(t0: dace.float64[N, M], b: dace.float64[N, M], out: dace.float64[N, M]):
{listed("    t{next} = {n}.5 * t{n} + b", count, chr(10))}
    out[:] = t{count}
"""


def updates(count: int) -> str:
    """A DaCe program whose statements add to one array in turn."""
    return f"""\
import dace

N, M = dace.symbol("N"), dace.symbol("M")

@dace.program
def stencil(a: dace.float64[N, M], out: dace.float64[N, M]):
{listed("    out[1:-1] += {n}.5 * (a[2:] - a[:-2])", count, chr(10))}
"""


def load(kind: Callable[[int], str], count: int, folder: Path) -> Stencil:
    name = f"{kind.__name__}_{count}"
    path = folder / f"{name}.py"
    path.write_text(kind(count))
    spec = importlib.util.spec_from_file_location(name, path)
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return frontends.recognise(name, "stencil", module.stencil, named=True)


def code_sizes(lowered: Lowered) -> dict[str, int]:
    """In characters of generated C++ and CUDA."""
    entries = tuple((each.target, each.entry) for each in lowered.kernels)
    model = Model("growing", "1.0", (BuiltStencil(lowered.signature, entries),))
    (guards,) = emit.api_batches(model, [[lowered.signature.qualified_name]]).values()
    return {"guards": len(guards), **{f"{x.target} kernel": len(x.source) for x in lowered.kernels}}
