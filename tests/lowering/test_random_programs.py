"""The optimiser changes no bit."""

import numpy as np
import pytest

from tests import targets
from tests.lowering import random_programs
from tests.lowering.reference import as_python, memory_of, random_arguments
from tests.support import seeds

SEEDS = seeds("0:5")
SIZES = [{"N": 4, "M": 11, "K": 6}, {"N": 21, "M": 5, "K": 290}]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def programs(new_model):
    source = random_programs.module(SEEDS)
    settings = targets.settings(overrides=[{"match": "*.plain:*", "optimize": "none"}])
    model = new_model({"optimised.py": source, "plain.py": source}, settings)
    model.build()
    return model


@pytest.mark.parametrize("seed", SEEDS)
def test_same_bits_as_unoptimised_and_as_python(programs, target, seed):
    name = f"program{seed}"
    program = getattr(programs.load("plain"), name)
    for sizes in SIZES:
        runs = [random_arguments(program, sizes, np.random.default_rng(seed)) for _ in range(3)]
        as_python(program, sizes)(**runs[0])
        for module, arguments in zip(("plain", "optimised"), runs[1:], strict=True):
            target.call(getattr(programs.shims(module), name), **arguments)
            for got, wanted in zip(memory_of(arguments), memory_of(runs[0]), strict=True):
                assert got.tobytes() == wanted.tobytes(), (
                    f"{module}{random_programs.module([seed])}"
                )
