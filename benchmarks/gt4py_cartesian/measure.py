"""One contender's process: `measure.py build|run BACKEND GAINS [NI NJ NK]`. It prints JSON.

The backend `gt-aot` stands for the model that was built in the folder above.
"""

import json
import os
import sys
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

HALO = 3


def stencil_of(backend: str, definition: Callable[..., None], gain: int) -> Any:
    if backend == "gt-aot":
        from model.aot import gt4py_stencil

        return gt4py_stencil(definition, {"gain": gain})
    from gt4py.cartesian import gtscript

    return gtscript.stencil(backend, definition, externals={"gain": gain})


def build(backend: str, definition: Callable[..., None], gain: int) -> None:
    stencil_of(backend, definition, gain)


def arguments(definition: Any, layout_of: str, domain: tuple[int, ...]) -> dict[str, Any]:
    from gt4py import storage

    rng, made = np.random.default_rng(0), {}
    for name, kind in definition.__annotations__.items():
        if kind is float:
            made[name] = 2.0
            continue
        axes = [axis.name for axis in kind.axes]
        shape = (domain[0] + 2 * HALO, domain[1] + 2 * HALO, domain[2])[: len(axes)]
        start = (HALO, HALO, 0)[: len(axes)]
        made[name] = storage.from_array(
            rng.random(shape), backend=layout_of, dimensions=axes, aligned_index=start
        )
    return made


def best(call: str, names: dict[str, Any], number: int) -> float:
    return min(timeit.repeat(call, number=number, repeat=12, globals=names)) / number


def run(backend: str, definitions: Any, domain: tuple[int, ...]) -> dict[str, Any]:
    layout_of = "gt:cpu_ifirst" if backend == "gt-aot" else backend

    def prepared(definition: Any, domain: tuple[int, ...]) -> dict[str, Any]:
        given, stencil = (
            arguments(definition, layout_of, domain),
            stencil_of(backend, definition, 1),
        )
        fields = {name: x for name, x in given.items() if isinstance(x, np.ndarray)}
        origins = {name: (HALO, HALO, 0)[: x.ndim] for name, x in fields.items()}
        frozen = stencil.freeze(origin=origins, domain=domain)
        return {**given, "given": given, "stencil": stencil, "frozen": frozen}

    small = prepared(definitions[0], (1, 1, 1))
    checked = f"stencil(a, out, 2.0, origin=({HALO}, {HALO}, 0), domain=(1, 1, 1))"
    found: dict[str, Any] = {
        "checked": best(checked, small, 5000),
        "frozen": best("frozen(a=a, out=out, factor=2.0)", small, 5000),
        "kernels": {},
        "sums": {},
    }
    for definition in definitions:
        names = prepared(definition, domain)
        found["kernels"][definition.__name__] = best("frozen(**given)", names, 3)
        found["sums"][definition.__name__] = float(np.abs(names["out"]).sum())
    return found


def main() -> None:
    task, backend, gains, *domain = sys.argv[1:]
    sys.path.insert(0, str(Path.cwd().parent))
    from model.stencils import DEFINITIONS

    if task == "run":
        print(json.dumps(run(backend, DEFINITIONS, tuple(map(int, domain)))))
        return
    work = [(backend, each, gain + 1) for each in DEFINITIONS for gain in range(int(gains))]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as workers:  # as many as gt-aot has
        list(workers.map(build, *zip(*work, strict=True)))


if __name__ == "__main__":
    main()
