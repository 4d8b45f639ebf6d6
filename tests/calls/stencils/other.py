import dace

N = dace.symbol("N")


@dace.program
def add_one(u: dace.float64[N]):
    u += 100.0
