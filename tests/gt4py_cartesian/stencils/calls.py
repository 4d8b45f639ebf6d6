# ruff: noqa: F841
import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import (
    FORWARD,
    IJ,
    PARALLEL,
    Field,
    K,
    computation,
    horizontal,
    interval,
    region,
)

Real = Field[np.float64]
GAIN = 2.0


@gtscript.stencil(backend="numpy")
def smooth(q: Real, out: Real, *, rate: float = 0.25):
    """Mixes each cell with two of its neighbours."""
    with computation(PARALLEL), interval(...):
        out = q + rate * (q[-1, 0, 0] + q[0, 2, 0] - 2.0 * q)


@gtscript.lazy_stencil(backend="numpy")
def column(q: Real, surface: Field[IJ, np.float64], weight: Field[K, np.float64]):
    with computation(FORWARD):
        with interval(0, 2):
            q = surface
        with interval(2, None):
            q = q[0, 0, -2] * weight


@gtscript.lazy_stencil(backend="numpy")
def copy(spare: Real, q: Real, out: Real, extra: Real = None, ni: float = None):  # noqa: RUF013
    with computation(PARALLEL), interval(...):
        out = q


@gtscript.function
def doubled(q):
    return GAIN * q


@gtscript.function
def squared(q):
    return q * q


def flux(q: Real, out: Real, scale: float):
    from __externals__ import limited, order, unread  # noqa: F401

    with computation(PARALLEL), interval(...):
        out = scale * doubled(q) ** order
        if __INLINED(limited):  # noqa: F821
            out = min(out, 1.0)


def edge(q: Real):
    from __externals__ import i_start, settings, shape

    with computation(PARALLEL), interval(...):
        shaped = shape(q)
        with horizontal(region[i_start, :]):
            q = shaped + settings.shift


@gtscript.lazy_stencil(backend="numpy", externals={"by": 1})
def shifted(q: Real):
    from __externals__ import by

    with computation(PARALLEL), interval(...):
        q += by
