import textwrap

import pytest

from tests import targets
from tests.support import stencils

OPS = stencils("""
    @dace.program
    def ratio(a: dace.float64[N, M], b: dace.float64[N, M], out: dace.float64[N, M]):
        half = 0.5 * a[1:-1]
        out[1:-1] = half / b[1:-1]  # divides

    @dace.program
    def root(a: dace.float32[N]):
        return np.sqrt(a)

    @dace.program
    def grow(a: dace.float64[N], rounds: dace.int64):
        for _ in range(rounds):
            a[:] = np.sin(a) + 1

    @dace.program
    def gather(a: dace.float64[N], where: dace.int64[M], out: dace.float64[M]):
        for i in dace.map[0:M]:
            out[i] = a[where[i]]  # gathers

    @dace.program
    def forgetful(a: dace.float64[N], out: dace.float64[N]):
        t = np.empty_like(a)
        t[1:] = a[1:]
        out[:] = t
""")


@pytest.fixture(scope="package")
def model(new_model):
    debugged = [{"match": f"*:{name}", "debug": True} for name in ("gather", "forgetful")]
    built = new_model({"ops.py": OPS}, targets.settings(overrides=debugged), "watched")
    built.build()
    return built


@pytest.fixture(scope="package")
def line_of():
    return lambda text: OPS[: OPS.index(text)].count("\n") + 1


@pytest.fixture
def script(model, target):
    """Runs code that has the stencils, and `xp` for the target's arrays."""
    library = "cupy" if target.name == "cuda" else "numpy"

    def run_it(code, check=True, **env):
        head = f"import numpy as np, {library} as xp\nfrom watched.aot.ops import *\n"
        return model.python(head + textwrap.dedent(code), env, check)

    return run_it
