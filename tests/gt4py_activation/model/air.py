import os

import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval

SHIFT = float(os.environ.get("SHIFT", 1))


def difference(a: Field["real"], out: Field["real"], *, factor: float):  # noqa: F821
    from __externals__ import order

    with computation(PARALLEL), interval(...):
        out = factor * order * (a[1, 0, 0] - a) + SHIFT  # noqa: F841


def made(backend="gt:cpu_ifirst", order=2, real=np.float64, **options):
    return gtscript.stencil(
        backend, difference, externals={"order": order}, dtypes={"real": real}, **options
    )


second_order = made()


@gtscript.lazy_stencil(backend="gt:cpu_kfirst")
def doubled(a: Field[float]):
    with computation(PARALLEL), interval(...):
        a = 2.0 * a
