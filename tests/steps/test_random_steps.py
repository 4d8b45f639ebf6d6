"""Seeded steps give what Python gives with NumPy, on inputs that the record never saw."""

import numpy as np
import pytest

from tests.steps import c_host
from tests.support import seeds

pytestmark = pytest.mark.filterwarnings("error")

ARRAYS = ("a", "b", "levels[0]", "levels[1]", "left.u", "right.u")
NUMBERS = ("x", "y", "left.x", "right.x", "count", "now", "key", "cached")


def calls(generator, shape):
    for _ in range(8):
        dt = float(generator.choice([0.25, -1.5, 3.0]))
        yield generator.normal(size=shape), dt, 2, bool(generator.integers(2))


def pair(stepped, in_numpy, seed, start, xp):
    kind, shape = getattr(stepped.load("random_steps"), f"Case{seed}"), (4 + start, 3 + start)
    made = [(stepped.shims("stencils"), xp), (in_numpy, np)]
    return *(kind(*each, np.random.default_rng(start), shape) for each in made), shape


def read(model, path):
    return eval(f"model.{path}")


@pytest.mark.parametrize("seed", seeds("0:12"))
def test_from_python(stepped, native, in_numpy, seed, target):
    for start in range(1, 7):
        ours, theirs, shape = pair(stepped, in_numpy, seed, start, target.xp)
        for u, *numbers in calls(np.random.default_rng(start), shape):
            own = target.xp.array(u)
            assert native(f"case{seed}")(ours, own, *numbers) == theirs.step(u, *numbers)
            np.testing.assert_array_equal(target.to_host(own), u)
            for path in ARRAYS:
                np.testing.assert_array_equal(target.to_host(read(ours, path)), read(theirs, path))
            assert [repr(read(ours, x)) for x in NUMBERS] == [
                repr(read(theirs, x)) for x in NUMBERS
            ]


@pytest.mark.parametrize("seed", seeds("0:12"))
def test_from_a_host(stepped, in_numpy, seed, target, tmp_path):
    step = c_host.Step(stepped, f"case{seed}")
    step.on("exchange", stepped.load("halo").Halo().exchange)

    def held(name):
        try:
            return [target.to_host(step[name])]
        except c_host.Refused as refusal:
            assert f"it has no input `{name}`" in str(refusal)
            return []

    for start in range(1, 4):
        ours, theirs, shape = pair(stepped, in_numpy, seed, start, np)
        stepped.shims().save_step(f"case{seed}", tmp_path / "state", ours)
        step.load(tmp_path / "state", target.name)
        for u, *numbers in calls(np.random.default_rng(start), shape):
            own = target.xp.array(u)
            given = dict(zip(("u", "dt", "passes", "flag"), (own, *numbers), strict=True))
            step(**given)
            assert step["result"] == theirs.step(u, *numbers)
            np.testing.assert_array_equal(target.to_host(own), u)
            for path in (*ARRAYS, *NUMBERS):
                for found in held(f"self.{path}"):
                    np.testing.assert_array_equal(found, read(theirs, path))
