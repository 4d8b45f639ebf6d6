"""Fails unless two states that `observe.py` saved agree to 1e-10 of each field's largest value."""

import sys

import numpy as np

one, other = (np.load(name) for name in sys.argv[1:])
errors = {
    x: abs(one[x] - other[x]).max() / (abs(other[x]).max() or 1) for x in one if "_rows" not in x
}
print(", ".join(f"{name} {error:.0e}" for name, error in errors.items()))
sys.exit(not all(each <= 1e-10 for each in errors.values()))
