"""Runs a component of icon4py, prebuilt or with GT4Py's JIT, and prints its times as JSON."""

import argparse
import json
import time

import cases
import numpy as np
import torus
from icon4py.model.common import model_backends
from icon4py.model.common.grid import simple
from icon4py.model.common.utils import device_utils


def backend_named(name: str, device: str):
    if name == "embedded":
        return None
    if name == "dace-plain":  # GT4Py's optimiser takes many minutes on graupel
        return {**backend_named("dace", device), "auto_optimize": False}
    if name != "prebuilt":
        return model_backends.BACKENDS[f"{name}_{'cpu' if device == 'cpu' else 'gpu'}"].copy()
    from icon_prebuilt.aot import gt4py_backend

    return gt4py_backend(device)


def case_of(component: str, backend, side: int | None, levels: int) -> cases.Case:
    allocator = model_backends.get_allocator(backend)
    if side:
        grid = torus.grid(side, levels, allocator)
    else:
        grid = simple.simple_grid(allocator=allocator, num_levels=levels)
    return getattr(cases, component.title())(grid, backend)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    backends = ["prebuilt", "dace", "dace-plain", "gtfn", "embedded"]
    parser.add_argument("--backend", choices=backends, default="prebuilt")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--levels", type=int, default=20)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--save", metavar="FILE.npz", help="write every output")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("component", choices=["diffusion", "graupel", "muphys"])
    parser.add_argument("--side", type=int, help="2 × SIDE² cells, in place of `simple_grid`")
    add_shared_options(parser)
    chosen = parser.parse_args()

    backend = backend_named(chosen.backend, chosen.device)
    allocator = model_backends.get_allocator(backend)
    case = case_of(chosen.component, backend, chosen.side, chosen.levels)

    times = [time.perf_counter()]
    case.construct()
    for number in range(chosen.steps):
        case.step(is_first=number == 0)
        device_utils.sync(allocator)
        times.append(time.perf_counter())
    first, *later = np.diff(times)
    print(json.dumps({"to_end_of_first_step": first, "step": min(later, default=None)}))
    if chosen.save:
        np.savez(chosen.save, **{name: each.asnumpy() for name, each in case.outputs.items()})


if __name__ == "__main__":
    main()
