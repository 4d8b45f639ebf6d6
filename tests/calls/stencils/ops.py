import dace
import numpy as np

N, M = dace.symbol("N"), dace.symbol("M")
Plane = dace.float64[N, M]


@dace.program
def scale(u: Plane, out: Plane, factor: dace.float64 = 2.0):
    """Writes `factor * u` to `out`."""
    out[:] = factor * u


@dace.program
def laplacian(u: Plane, out: Plane):
    out[1:-1, 1:-1] = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]


@dace.program
def fill_edge(u: dace.float64[N]):
    u[0] = u[2]


@dace.program
def multiply_add(a: dace.float64[N], b: dace.float64[N], c: dace.float64[N]):
    return a * b + c


@dace.program
def scalars(
    out: dace.float64[3], flag: dace.bool_, x: dace.float32, n: dace.int32, unused: dace.int8
):
    out[0] = flag
    out[1] = x
    out[2] = n


@dace.program
def add_mirror(u: dace.float64[N]):
    mirrored = np.empty_like(u)
    for i in dace.map[0:N]:
        mirrored[i] = u[N - 1 - i]
    u[:] = u + mirrored


@dace.program
def last_byte(u: dace.uint8[N, M], out: dace.uint8[1]):
    out[0] = u[N - 1, M - 1]


@dace.program
def ramp():
    values = np.empty((N,), np.int64)
    for i in dace.map[0:N]:
        values[i] = i
    return values


def adder(amount):
    @dace.program
    def add(u: dace.float64[N]):
        u += amount

    return add


add_one, add_two = adder(1.0), adder(2.0)
