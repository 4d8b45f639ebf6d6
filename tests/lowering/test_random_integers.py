"""Random integer expressions mean what they do in NumPy: as values, as indices and as counts."""

import random

import numpy as np
import pytest

from tests import targets
from tests.lowering.reference import as_python
from tests.support import PRELUDE, seeds

SEEDS = seeds("0:6")
BINARY = ("({} + {})", "({} - {})", "({} * {})", "({} & {})", "({} | {})", "({} ^ {})")
BINARY += ("({} // ({} | 1))", "({} % ({} | 1))", "({} >> ({} & 3))", "({} << ({} & 3))")
BINARY += ("min({}, {})", "max({}, {})", "(({} < {}) * a[i, j])")
UNARY = ("(-{})", "(~{})", "abs({})", "({} + j)", "({} - 3)", "({} // 4)", "({} % 5)")
BELOW_FOUR = ("{} & 3", "{} % 4", "({} & 1) | 2", "({} & 3) ^ 1", "min(abs({}), 3)")

PROGRAM = """

@dace.program
def program{seed}(a: dace.int64[N, M], b: dace.int64[N, M], out: dace.int64[N, M]):
    for i, j in dace.map[0:N, 0:M]:
        out[i, j] = {value} + b[i, {index}]
    for i in range(N):
        for j in range(M):
            count = {count}
            for k in range(count):
                out[i, j] += a[i, k]
"""

pytestmark = pytest.mark.slow


def program(seed):
    choose = random.Random(seed).choice

    def expression(depth):
        if not depth:
            return choose(("a[i, j]", "b[i, j]", "a[i, 0]"))
        form = choose(BINARY + UNARY)
        return form.format(*(expression(depth - 1) for _ in range(form.count("{}"))))

    index, count = (choose(BELOW_FOUR).format(expression(2)) for _ in range(2))
    return PROGRAM.format(seed=seed, value=expression(3), index=index, count=count)


@pytest.fixture(scope="module")
def programs(new_model):
    model = new_model({"integers.py": PRELUDE + "".join(map(program, SEEDS))}, targets.settings())
    model.build()
    return model


@pytest.mark.parametrize("seed", SEEDS)
def test_matches_numpy(programs, target, seed):
    a, b = np.random.default_rng(seed).integers(-40, 40, (2, 7, 19))
    ours, expected = np.zeros((2, 7, 19), np.int64)
    name = f"program{seed}"
    as_python(getattr(programs.load("integers"), name), {"N": 7, "M": 19})(a, b, expected)
    target.call(getattr(programs.shims("integers"), name), a, b, ours)
    np.testing.assert_array_equal(ours, expected, program(seed))
