"""Programs for single tests: of the guards, of special values, and of the GPU's limits."""

import dace
import numpy as np
from dace import float64, int32

N, M, K = (dace.symbol(name) for name in "NMK")


@dace.program
def level(u: float64[N, K], out: float64[N], k: int32):
    out[:] = u[:, k]


@dace.program
def window(u: float64[N], out: float64[M], start: int32, stop: int32):
    for i in range(start, stop):
        out[i - start] = u[i] + u[i + 1]


@dace.program
def every_other(u: float64[N], out: float64[M]):
    for i in range(1, M, 3):
        out[i] = u[2 * i + 1]


@dace.program
def stepped(u: float64[N], out: float64[M], step: int32):
    for i in range(M):
        out[i] = u[i * step]


@dace.program
def counting_down(u: float64[N], out: float64[M]):
    k = M - 1
    while k >= 1:
        out[k] = u[k - 1] + u[k + 1]
        k -= 2


@dace.program
def either_way(u: float64[N], out: float64[M], start: int32, stop: int32, step: int32):
    for i in range(start, stop, step):
        out[i] = u[0]


@dace.program
def sum_if_inside(u: float64[N], out: float64[M], k: int32):
    for i in dace.map[0:N]:
        if k >= 0 and k < M:
            out[k] += u[i]


@dace.program
def wrapped(u: float64[N], out: float64[M], period: int32):
    for i in dace.map[0:M]:
        out[i] = u[i % period]


@dace.program
def lower_triangle(u: float64[N, M], out: float64[K]):
    for i in range(K):
        for j in range(i):
            if j >= 2 and i != 4:
                out[i] += u[i - 3, j + 1]


@dace.program
def extremes(u: float64[N], v: float64[N]):
    return np.maximum(u, v), np.minimum(u, v), np.fmax(u, v), np.max(u)


@dace.program
def divide(a: int32[N], b: int32[N]):
    return a // b, a % b


@dace.program
def limited(u: float64[N], clip: dace.bool_, passes: int32):
    for _ in range(passes):
        u[:] = u * 2.0
        if clip:
            u[:] = np.minimum(u, 3.0)


@dace.program
def total(u: float64[N], out: float64[1]):
    out[0] = np.sum(u)


@dace.program
def smooth(u: float64[N]):
    u[1:-1] = 0.5 * (u[2:] + u[:-2])


@dace.program
def hungry(u: float64[N]):
    spare = np.zeros((M,))
    spare[0:N] = u
    u[:] = spare[M - N : M]


@dace.program
def scale(u: float64[N, M, K], out: float64[N, M, K]):
    out[:] = 2.0 * u


@dace.program
def copy_and_sum(u: float64[N, M], out: float64[N, M], sums: float64[N]):
    out[:] = u
    sums[:] = out @ u[0]


@dace.program
def look_up(u: float64[N], where: dace.int64[M], out: float64[M]):
    for i in dace.map[0:M]:
        out[i] = u[where[i]]


@dace.program
def fused_multiply(a: float64[N], b: float64[N], c: float64[N]):
    return a * b + c


@dace.program
def pulled(places: float64[N, 2], masses: float64[N]):
    x = places[:, 0:1]
    return np.subtract.outer(x, x) @ masses


@dace.program
def off_by_one(u: dace.float64[N]):
    for i in range(N):
        u[i + 1] = 1.0
