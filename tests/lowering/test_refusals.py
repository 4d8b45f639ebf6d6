"""What cannot be compiled is refused with its place, its cause and a cure."""

import re

import pytest

from tests.support import stencils

SOURCE = stencils("""
    TABLE = np.zeros(3)
    LARGE = np.zeros(1_000_000)


    @dace.program
    def calls_back(u: dace.float64[N]):
        print(u)


    @dace.program
    def bad_helper(u: dace.float64[N]):
        put(u)


    def put(u):
        u[0] = absent


    @dace.program
    def unbound_symbol(u: dace.float64[N]):
        fill(u)


    @dace.program
    def fill(u: dace.float64[N]):
        u[:] = M


    @dace.program
    def untyped(u: dace.float64[N], dt):
        u *= dt


    @dace.program
    def half_precision(u: dace.float16[N]):
        u *= 2


    @dace.program
    def writes_global(u: dace.float64[3]):
        TABLE[:] = u


    @dace.program
    def large_global(u: dace.float64[1]):
        u[0] = LARGE[7]


    @dace.program
    def undefined_name(u: dace.float64[N]):
        u *= 2.0
        u[:] = missing


    @dace.program
    def needs_lapack(a: dace.float64[N, N]):
        return np.linalg.cholesky(a)


    @dace.program
    def streams(u: dace.float64[N]):
        queue = dace.define_stream(dace.float64, N)
        for i in dace.map[0:N]:
            with dace.tasklet:
                x << u[i]
                y >> queue(-1)
                y = x
        queue >> u


    @dace.program
    def fixed(u: dace.float64[N], passes: dace.int32):
        u *= passes
""")

CAUSES = {
    "bad_helper": ("u[0] = absent", r'undefined variable "absent"'),
    "unbound_symbol": ("fill(u)", r"nothing gives `M` a value"),
    "calls_back": ("print(u)", r"calls `print`.*outside the stencil"),
    "untyped": ("@dace.program", r"`dt` has no type"),
    "half_precision": ("@dace.program", r"`u` has type float16"),
    "writes_global": (None, r"writes to the global array `TABLE`"),
    "large_global": ("@dace.program", r"`LARGE`.*pass it as an argument"),
    "undefined_name": ("u[:] = missing", r"missing"),
    "needs_lapack": (None, r"Cholesky.*`blas`"),
    "streams": (None, r"`queue` is a Stream"),
    "fixed": ("@dace.program", r"`pases`.*passes"),
}


@pytest.fixture(scope="module")
def report(new_model):
    settings = {"variants": {"refused.ops:fixed": {"pases": [1]}}}
    return new_model({"ops.py": SOURCE}, settings, "refused").build_error()


@pytest.mark.parametrize("name", CAUSES)
def test_is_reported_with_place_and_cause(report, name):
    source_line, cause = CAUSES[name]
    found = re.search(rf"ops\.py:(\d+): refused\.ops:{name}: (.*)", report)
    assert found, report
    assert re.search(cause, found[2])
    lines = SOURCE.splitlines()
    own = next(n for n, line in enumerate(lines, 1) if line.startswith(f"def {name}("))
    assert own - 1 <= int(found[1]) < own + 8
    assert source_line in (None, lines[int(found[1]) - 1].strip())
    assert "Traceback" not in report
