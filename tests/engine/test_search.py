"""Stencils that are no plain attribute of their module, and annotations that wrap a type."""

import os

import numpy as np
import pytest

from tests.support import stencils

HIDDEN = stencils("""
    import functools

    def logged(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return function(*arguments)
        return wrapper

    def scaling(factor):
        @dace.program
        def scale(a: dace.float64[N]):
            a *= factor
        return scale

    @logged
    @dace.program
    def wrapped(a: dace.float64[N]):
        a += 1

    class Solver:
        rate = 3.0

        def __init__(self, shift=0.0):
            self.shift = shift

        @staticmethod
        @dace.program
        def square(a: dace.float64[N]):
            a *= a

        @dace.method
        def step(self, a: dace.float64[N]):
            a *= self.rate

        @dace.method
        def shifted(self, a: dace.float64[N]):
            a += self.shift

    solver = Solver(shift=10.0)
    BY_NAME = {"twice": scaling(2.0), "wrapped": wrapped}
""")

ANNOTATED = "from __future__ import annotations\n" + stencils("""
    from typing import Annotated, Optional

    Vec = dace.float64[N]

    @dace.program
    def with_units(u: Annotated[dace.float64[N], "m/s"], dt: Annotated[dace.float64, "s"]):
        u *= dt

    @dace.program
    def optional(a: Vec, b: Optional[Vec] = None):
        if b is not None:
            a += b

    def halving(real):
        @dace.program
        def halve(a: real[N]):
            a /= 2
        return halve

    single, double = halving(dace.float32), halving(dace.float64)
""")


@pytest.fixture(scope="module")
def built(new_model):
    named = ["searched", "searched.hidden:solver.shifted"]
    modules = {"hidden.py": HIDDEN, "annotated.py": ANNOTATED}
    model = new_model(modules, {"stencils": named}, "searched")
    return model, model.build()["log"]


def test_what_has_a_name_is_built_under_it(built):
    shims, a = built[0].shims("hidden"), np.array([1.0, 2.0])
    for shim in (shims.wrapped, shims.Solver.square, shims.Solver.step, shims.solver.shifted):
        shim(a)
    assert a.tolist() == [22.0, 37.0]


def test_the_rest_earns_a_warning_with_the_cure(built):
    warnings = built[1].split("warning: ")[1:]
    assert len(warnings) == 2, warnings
    assert "hidden:BY_NAME['twice'] is not built, since it has no name. Bind it" in warnings[0]
    assert 'add "searched.hidden:instance.shifted" to `stencils`' in warnings[1]


def test_methods_run_activated_while_their_instance_agrees(built):
    code = """
        import numpy as np, searched.aot
        searched.aot.activate()
        from searched import annotated, hidden
        a, b, solver = np.ones(1), np.ones(1, np.float32), hidden.Solver(shift=10.0)
        hidden.wrapped(a); solver.square(a); solver.step(a); solver.shifted(a)
        annotated.double(a); annotated.single(b)
        print(a, b)
        solver.rate = 4.0
        solver.step(a)
    """
    done = built[0].python(code, env={"PATH": os.devnull}, check=False)
    assert done.stdout == "[11.] [0.5]\n", done.stderr
    assert "searched.hidden:Solver.step is not what was built" in done.stderr


def test_annotations_that_wrap_a_type(built):
    shims, a, b = built[0].shims("annotated"), np.array([1.0, 2.0]), np.ones(2, np.float32)
    shims.with_units(a, 4.0)
    shims.optional(a, np.ones(2))
    shims.double(a)
    shims.single(b)
    assert (a.tolist(), b.tolist()) == ([2.5, 4.5], [0.5, 0.5])
    shims.optional(a)
    assert a.tolist() == [2.5, 4.5]
