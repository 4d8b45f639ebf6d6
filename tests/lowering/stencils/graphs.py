"""SDFGs made by hand or transformed, and explicit dataflow."""

import dace
from dace.transformation.dataflow import MapTiling

N, M = dace.symbol("N"), dace.symbol("M")


def _graph(name, **arrays):
    sdfg = dace.SDFG(name)
    for array, shape in arrays.items():
        sdfg.add_array(array, shape, dace.float64)
    return sdfg


def _native(name, code):
    sdfg = _graph(name, u=[N], out=[N])
    sdfg.add_state().add_mapped_tasklet(
        "native",
        {"i": "0:N"} if name != "throws" else {"i": "0:1"},
        {"x": dace.Memlet("u[i]")},
        code,
        {"y": dace.Memlet("out[i]")},
        language=dace.Language.CPP,
        external_edges=True,
    )
    if name == "throws":
        sdfg.append_global_code("#include <stdexcept>")
    return sdfg


def _collatz():
    """Two loops that jump into each other, as no `while` or `if` could say."""
    sdfg = _graph("collatz", out=[1])
    sdfg.add_symbol("start", dace.int64)
    begin, even, odd, end = (sdfg.add_state() for _ in range(4))
    first = {"x": "start", "steps": "0"}
    sdfg.add_edge(begin, even, dace.InterstateEdge("start % 2 == 0", first))
    sdfg.add_edge(begin, odd, dace.InterstateEdge("start % 2 == 1", first))
    halve = {"x": "x // 2", "steps": "steps + 1"}
    sdfg.add_edge(even, even, dace.InterstateEdge("x % 4 == 0", halve))
    sdfg.add_edge(even, odd, dace.InterstateEdge("x % 4 != 0", halve))
    sdfg.add_edge(odd, end, dace.InterstateEdge("x == 1"))
    sdfg.add_edge(odd, even, dace.InterstateEdge("x != 1", {"x": "3*x + 1", "steps": "steps + 1"}))
    tasklet = end.add_tasklet("count", {}, {"y": None}, "y = steps")
    end.add_edge(tasklet, "y", end.add_write("out"), None, dace.Memlet("out[0]"))
    return sdfg


def _fortran_copy():
    sdfg = dace.SDFG("fortran_copy")
    sdfg.add_array("u", [N, M], dace.float64, strides=[1, dace.symbol("pitch")])
    sdfg.add_array("out", [N, M], dace.float64)
    state = sdfg.add_state()
    state.add_nedge(state.add_read("u"), state.add_write("out"), dace.Memlet("u[0:N, 0:M]"))
    return sdfg


in_cpp = _native("in_cpp", "y = x > 0 ? dace::math::sqrt(x) + i : N;")
throws = _native("throws", 'if (x < 0) throw std::domain_error("below zero");\ny = x;')
collatz = _collatz()
fortran_copy = _fortran_copy()


@dace.program
def explicit(u: dace.float64[N, M], out: dace.float64[N], largest: dace.float64[1]):
    for i in dace.map[0:N]:
        with dace.tasklet:
            row << u[i, :]  # noqa: F821
            y >> out[i]  # noqa: F821
            top >> largest(1, lambda a, b: a if abs(a) > abs(b) else b)[0]  # noqa: F821
            gathered = 0
            for j in range(M - 1, -1, -2):
                gathered += row[j]  # noqa: F821
            y = gathered  # noqa: F841
            top = gathered  # noqa: F841


@dace.program
def tiled(u: dace.float64[N, M], out: dace.float64[N, M]):
    for i, j in dace.map[0:N, 0:M]:
        out[i, j] = i + 0.5 * j


def tile_maps(sdfg, target):
    """`out` is then reached only through the exit of the outer map."""
    assert sdfg.apply_transformations(MapTiling, {"tile_sizes": (4, 8)}) == 1
    if target == "cuda":
        sdfg.apply_gpu_transformations()
