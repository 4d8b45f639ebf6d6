import dace

N, M = dace.symbol("N"), dace.symbol("M")
Grid = dace.float64[N, M]


@dace.program
def scale(a: Grid, factor: dace.float64, offset: dace.float64):
    a[:] = a * factor + offset


@dace.program
def blend(source: Grid, target: Grid, weight: dace.float64 = 0.5):
    target[:] = target + weight * (source - target)


@dace.program
def shift_rows(a: Grid, count: dace.int32, extra: Grid = None):
    for i in range(count):
        a[i, :] = a[i, :] + 1
    if extra is not None:
        a[:] = a + extra


@dace.program
def doubled_and_first(a: Grid):
    return 2 * a, a[0, 0] + 0
