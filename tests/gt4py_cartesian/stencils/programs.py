"""DaCe programs that call GTScript stencils."""

# ruff: noqa: F841
import dace
import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import FORWARD, PARALLEL, Field, computation, interval

N = dace.symbol("N")


@gtscript.stencil(backend="dace:cpu")
def difference(q: Field[np.float64], out: Field[np.float64], scale: float):
    with computation(PARALLEL), interval(...):
        slope = q[1, 0, 0] - q
        out = scale * (slope + slope[-1, 0, 0])


@gtscript.lazy_stencil(backend="dace:gpu")
def accumulate(q: Field[np.float64]):
    with computation(FORWARD), interval(1, None):
        q += q[0, 0, -1]


frozen_difference = difference.freeze(origin={"q": (1, 0, 0), "out": (0, 0, 0)}, domain=(4, 5, 3))


@dace.program
def fixed(q: dace.float64[6, 5, 3], out: dace.float64[6, 5, 3], scale: dace.float64):
    difference(q, out, scale, origin=(1, 0, 0), domain=(4, 5, 3))
    accumulate(out, origin=(0, 1, 0), domain=(6, 3, 3))
    out += 1


@dace.program
def frozen(q: dace.float64[6, 5, 3]):
    out = np.empty((4, 5, 3), np.float64)
    frozen_difference(q=q, out=out, scale=0.5)
    return out


@dace.program
def any_size(q: dace.float64[N, 5, 3], out: dace.float64[N, 5, 3]):
    difference(q, out, 2.0, origin=(1, 0, 0))
