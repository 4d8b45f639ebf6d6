"""Prints the median time of a step for each backend. icon4py_diffusion.py runs it in the overlay.

The backends take turns in one process, since a shared machine's speed can halve between two.
"""

import argparse
import functools
import json
import statistics
import timeit

import run

TURNS = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int)
    parser.add_argument("--levels", type=int, default=20)
    mesh = vars(parser.parse_args())
    steps = {}
    for name in ("prebuilt", "dace"):
        case = run.case_of("diffusion", run.backend_named(name, "cpu"), **mesh)
        case.construct()
        case.step(is_first=True)
        steps[name] = functools.partial(case.step, is_first=False)
    turns = [{name: timeit.timeit(x, number=1) for name, x in steps.items()} for _ in range(TURNS)]
    print(json.dumps({name: statistics.median(each[name] for each in turns) for name in steps}))


if __name__ == "__main__":
    main()
