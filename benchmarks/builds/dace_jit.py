"""The peer of the build benchmarks: DaCe's JIT with `auto_optimize`, and its own caches on.

dace_jit.py compile cpu|cuda MODULE...   compiles every program
dace_jit.py call MODULE                  calls one program, as a rank of a model would
"""

import importlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import dace
import numpy as np
from dace.frontend.python.parser import DaceProgram
from dace.transformation.auto.auto_optimize import auto_optimize


def programs(module: str) -> list[DaceProgram]:
    members = vars(importlib.import_module(module)).values()
    return [member for member in members if isinstance(member, DaceProgram)]


def compile_all(target: str, *modules: str) -> None:
    """With a worker for each core, as gt-aot has."""
    work = [(target, x, number) for x in modules for number in range(len(programs(x)))]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as workers:
        list(workers.map(compile_one, *zip(*work, strict=True)))


def compile_one(target: str, module: str, number: int) -> None:
    device = dace.DeviceType.GPU if target == "cuda" else dace.DeviceType.CPU
    sdfg = programs(module)[number].to_sdfg()
    auto_optimize(sdfg, device, use_gpu_storage=target == "cuda").compile(
        return_program_handle=False
    )


def call(module: str) -> None:
    dace.Config.set("compiler", "use_cache", value=True)
    dace.Config.set("cache_distaware", value=False)  # or each rank would compile for itself
    program = programs(module)[0]
    program.auto_optimize, program.regenerate_code, program.recompile = True, False, False
    program(np.ones((8, 8, 8)), np.zeros((8, 8, 8)))


if __name__ == "__main__":
    (compile_all if sys.argv[1] == "compile" else call)(*sys.argv[2:])
