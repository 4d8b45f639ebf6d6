"""A stencil factory that settles types, externals and a number of tracers only as it runs."""

import os
import sys

import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import (
    IJK,
    PARALLEL,
    Field,
    I,
    computation,
    horizontal,
    interval,
    region,
)

Real = getattr(np, f"float{os.environ.get('MODEL_PRECISION', 64)}")
THIRD = Real(1 / 3)
Tracers = object()


def relax(q: Field["real"], tracers: Tracers):  # noqa: F821
    from __externals__ import dt, i_start

    with computation(PARALLEL), interval(...):
        q = q * (1.0 - 0.1 * dt) + THIRD * tracers[0, 0, 0][1]
        with horizontal(region[i_start, :]):
            q = 0.7


def main(backend, dt, has_edge):
    relax.__annotations__["tracers"] = Field[IJK, (Real, (2,))]
    externals = {"dt": float(dt), "i_start": I[0] if has_edge == "edge" else I[0] - 32767}
    for real in (Real, np.float64):
        stencil = gtscript.stencil(
            backend, relax, externals=externals, dtypes={"real": real, float: real}
        )
        q, info = np.arange(3, dtype=real).reshape(3, 1, 1), {}
        fields = {"q": q, "tracers": np.ones((3, 1, 1, 2), Real)}
        origins = {name: (0,) * each.ndim for name, each in stencil.field_info.items()}
        stencil.run(_domain_=q.shape, _origin_=origins, exec_info=info, **fields)
        print(q.ravel().tolist(), stencil.field_info, info["run_end_time"] > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
