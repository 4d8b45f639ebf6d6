"""Externals and bounds that a kernel takes at run time, and some that it must not."""

import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import (
    __INLINED,
    BACKWARD,
    FORWARD,
    PARALLEL,
    Field,
    I,
    computation,
    horizontal,
    interval,
    lazy_stencil,
    region,
)

Real = Field[np.float64]


@gtscript.function
def damped(q):
    from __externals__ import config

    return q / (1.0 + config.rate)


class Config:
    def __init__(self, rate):
        self.rate = rate


TUNING = {"dt": 0.5, "config": Config(np.float32(0.25)), "power": 2.0, "cutoff": 1.0}
EDGES = {"i_start": I[0], "i_end": I[-1], "inner": I[0] + 1}


@lazy_stencil(backend="numpy", externals=TUNING, check_syntax=False)
def tuned(q: Real, out: Real):
    from __externals__ import cutoff, dt, power

    with computation(PARALLEL), interval(...):
        out = damped(q) * -dt + q**power
        if q > dt:
            out += dt
        if __INLINED(cutoff > 0.0):
            out += cutoff


def _decay(q: Real):
    from __externals__ import rate

    with computation(PARALLEL), interval(...):
        q = rate * q


slow, fast = (
    lazy_stencil("numpy", _decay, externals={"rate": x}, check_syntax=False) for x in (0.9, 0.1)
)


@lazy_stencil(backend="numpy", externals=EDGES, check_syntax=False)
def at_edges(q: Real, out: Real):
    from __externals__ import i_end, i_start, inner

    with computation(PARALLEL), interval(...):
        t = q
        with horizontal(region[: i_start + 2, :]):
            t = q[1, 0, 0]
        with horizontal(region[i_end - 1, :], region[i_start, :]):
            t = -t
        out = t + t[-1, 0, 0]
        with horizontal(region[inner:, :]):
            out += 1.0


@lazy_stencil(backend="debug", check_syntax=False)
def between(q: Real, out: Real, top: int, bottom: np.int32):
    with computation(PARALLEL), interval(...):
        t = 2.0 * q
    with computation(PARALLEL), interval(0, top):
        out = t
    with computation(FORWARD), interval(top, bottom):
        out += q
    with computation(BACKWARD), interval(bottom, None):
        out = t[0, 0, -1]
