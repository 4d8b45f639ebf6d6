"""An operation on two types, drawn at random, gives NumPy's values."""

import itertools
import random

import numpy as np
import pytest

from tests import targets
from tests.support import PRELUDE, seeds

TYPES = ["bool_", "int8", "int32", "int64", "uint8", "uint32", "uint64", "float32", "float64"]
PAIRS = list(itertools.product(TYPES, repeat=2))
random.Random(0).shuffle(PAIRS)
ALWAYS = [("bool_", "int32"), ("int64", "uint64"), ("uint32", "int8")]
CHOSEN = list(dict.fromkeys(ALWAYS + [PAIRS[seed % len(PAIRS)] for seed in seeds("0:2")]))
FORMS = [f"a {sign} b" for sign in ["+", "-", "*", "/", "//", "%", "&", "^", "<", ">=", "=="]]
FORMS += ["np.multiply(a, b)", "np.minimum(a, b)", "np.where(a > 0, a, b)", "2 * (a > b) - 1"]

pytestmark = pytest.mark.slow


def operands(pair):
    """Each with each, of both signs and at the ends of the narrow types."""
    samples = []
    for name in pair:
        kind = np.dtype(getattr(np, name)).kind
        numbers = {"b": [0, 1], "u": [0, 1, 7, 200], "i": [-100, -7, -1, 0, 1, 100]}
        samples.append(np.array(numbers.get(kind, [-7.5, -1, 0, 0.25, 100]), getattr(np, name)))
    return [each.ravel() for each in np.meshgrid(*samples)]


def by_numpy(pair):
    a, b = operands(pair)
    results = {}
    for form in FORMS:
        try:
            with np.errstate(all="ignore"):
                results[form] = eval(form, {"np": np, "a": a, "b": b}).astype(np.float64)
        except TypeError:
            continue
    return results


def program(pair):
    forms = by_numpy(pair)
    parameters = f"a: dace.{pair[0]}[N], b: dace.{pair[1]}[N], out: dace.float64[{len(forms)}, N]"
    body = "".join(f"    out[{row}] = {form}\n" for row, form in enumerate(forms))
    return f"\n\n@dace.program\ndef {'_with_'.join(pair)}({parameters}):\n{body}"


@pytest.fixture(scope="module")
def programs(new_model):
    model = new_model({"mixed.py": PRELUDE + "".join(map(program, CHOSEN))}, targets.settings())
    model.build()
    return model.shims("mixed")


@pytest.mark.parametrize("pair", CHOSEN, ids="-".join)
def test_matches_numpy(programs, target, pair):
    (a, b), expected = operands(pair), by_numpy(pair)
    ours = np.zeros((len(expected), len(a)))
    target.call(getattr(programs, "_with_".join(pair)), a, b, ours)
    wrong = [
        (form, got, wanted)
        for got, (form, wanted) in zip(ours, expected.items(), strict=True)
        if not np.allclose(got, wanted, rtol=1e-6, atol=0, equal_nan=True)
    ]
    assert not wrong
