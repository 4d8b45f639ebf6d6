"""Each program of `stencils/constructs.py` against Python's own run of it."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.lowering.reference import as_python, memory_of, random_arguments

SOURCE = (Path(__file__).parent / "stencils" / "constructs.py").read_text()
NAMES = re.findall(r"^def ([a-z]\w+)", SOURCE, re.MULTILINE)
# Tiny, odd, and large enough for threads and for several blocks of columns.
SIZES = [{"N": 2, "M": 2, "K": 2}, {"N": 9, "M": 19, "K": 5}, {"N": 13, "M": 531, "K": 12}]


@pytest.mark.parametrize("name", NAMES)
def test_matches_python(model, target, name):
    program = getattr(model.load("constructs"), name)
    stencil = getattr(model.shims("constructs"), name)
    for seed, sizes in enumerate(SIZES):
        ours = random_arguments(program, sizes, np.random.default_rng(seed))
        theirs = random_arguments(program, sizes, np.random.default_rng(seed))
        result = target.call(stencil, **ours)
        expected = as_python(program, sizes)(**theirs)

        assert isinstance(result, tuple) == isinstance(expected, tuple)
        results = zip(_listed(result), _listed(expected), strict=True)
        for got, wanted in [*results, *zip(memory_of(ours), memory_of(theirs), strict=True)]:
            assert np.shape(got) == np.shape(wanted)
            assert np.asarray(got).dtype == np.asarray(wanted).dtype
            np.testing.assert_allclose(got, wanted, rtol=1e-11, atol=1e-12)


def _listed(result):
    return () if result is None else result if isinstance(result, tuple) else (result,)
