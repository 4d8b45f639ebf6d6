"""The peer of the build benchmarks: DaCe's JIT with `auto_optimize`, and its own caches on.

dace_jit.py compile cpu|cuda MODULE...   compiles every program
dace_jit.py call MODULE                  calls one program, as a rank of a model would
"""

import importlib
import sys

import dace
import numpy as np
from dace.frontend.python.parser import DaceProgram
from dace.transformation.auto.auto_optimize import auto_optimize


def programs(module: str) -> list[DaceProgram]:
    members = vars(importlib.import_module(module)).values()
    return [member for member in members if isinstance(member, DaceProgram)]


def compile_all(target: str, *modules: str) -> None:
    device = dace.DeviceType.GPU if target == "cuda" else dace.DeviceType.CPU
    for program in (program for module in modules for program in programs(module)):
        sdfg = auto_optimize(program.to_sdfg(), device, use_gpu_storage=target == "cuda")
        sdfg.compile(return_program_handle=False)


def call(module: str) -> None:
    dace.Config.set("compiler", "use_cache", value=True)
    dace.Config.set("cache_distaware", value=False)  # or each rank would compile for itself
    program = programs(module)[0]
    program.auto_optimize, program.regenerate_code, program.recompile = True, False, False
    program(np.ones((8, 8, 8)), np.zeros((8, 8, 8)))


if __name__ == "__main__":
    (compile_all if sys.argv[1] == "compile" else call)(*sys.argv[2:])
