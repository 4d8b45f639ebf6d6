"""Prints each elementary function's largest error, in ULP beside mpmath.

python -m benchmarks accuracy
"""

import tempfile

import numpy as np

from tests.elementary.reference import DTYPES, NAMES, largest_error, programs, samples
from tests.support import PRELUDE, Model

SAMPLES_OF_EACH_KIND = 2500


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Model(folder, "elementary", {"ops.py": PRELUDE + programs()})
        model.build()
        print(f"{'':8}", *DTYPES)
        for number, name in enumerate(NAMES):
            errors = []
            for dtype in DTYPES:
                x, y = samples(name, dtype, SAMPLES_OF_EACH_KIND)
                getattr(model.shims("ops"), dtype)(number, x, y, out := np.empty_like(x))
                errors.append(largest_error(name, x, y, out)[0])
            print(f"{name:8}", *(f"{each:7.2f}" for each in errors), flush=True)


if __name__ == "__main__":
    main()
