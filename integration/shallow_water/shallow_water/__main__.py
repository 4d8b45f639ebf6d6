"""Runs two unstable jets until they have rolled up into vortices."""

import argparse
import importlib
import time

from shallow_water import reference
from shallow_water.model import Model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m shallow_water", description=__doc__)
    parser.add_argument("--size", type=int, default=128, help="cells along each side")
    parser.add_argument("--layers", type=int, default=8, help="layers of vapour and cloud")
    parser.add_argument("--until", type=float, default=40.0, help="the model time to stop at")
    parser.add_argument("--gpu", action="store_true", help="run on CuPy arrays")
    parser.add_argument("--picture", metavar="FILE", help="draw the end state (needs matplotlib)")
    options = parser.parse_args()
    if options.size < 4 or options.layers < 1:
        parser.error("--size must be at least 4, and --layers at least 1")

    xp = importlib.import_module("cupy" if options.gpu else "numpy")
    model = Model(options.size, options.layers, xp=xp)
    before = reference.budgets(model.fields())
    steps = round(options.until / model.dt)
    start = time.perf_counter()
    for _ in range(steps):
        model.step()
    fields = model.fields()
    print(f"{steps} steps of {options.size} x {options.size} x {options.layers} cells", end=" ")
    print(f"in {time.perf_counter() - start:.2f} s")
    for name, after in reference.budgets(fields).items():
        print(f"{name:7} changed by {after / before[name] - 1:+.1e}")

    if options.picture:
        from shallow_water.picture import draw

        draw(fields, model.dx, options.picture)


if __name__ == "__main__":
    main()
