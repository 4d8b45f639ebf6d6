"""Kernels of elementary functions, beside `math = "system"` and beside JAX. It needs `jax`.

python -m benchmarks elementary [--target cuda] [--cpu-arch x86-64-v3]
"""

import argparse
import importlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import types
from collections.abc import Callable
from pathlib import Path

import formulas
import numpy as np
from dace.frontend.python.parser import DaceProgram

POINTS = {"cpu": 1 << 22, "cuda": 1 << 26}
RANGES = {
    "t": (220, 310),
    "p": (3e4, 1e5),
    "rho": (0.4, 1.3),
    "qv": (1e-5, 1e-2),
    "qr": (1e-6, 3e-3),
    "zeta": (-3, 3),
    "latitude": (-1.57, 1.57),
    "hour_angle": (-3.14, 3.14),
}
TURNS = 11
TOLERANCE = 1e-12
"""Of the largest result."""
PEERS = ("system", "JAX")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=POINTS, default="cpu")
    parser.add_argument("--cpu-arch", default="native", choices=["native", "x86-64-v3"])
    chosen = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_ENABLE_X64"] = "true"
    os.environ["JAX_PLATFORMS"] = chosen.target
    if chosen.cpu_arch != "native":
        os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX2"

    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for math in ("portable", "system"):
            build(Path(folder, math), math, chosen)
        print(f"{'':24}{'gt-aot µs':>10}", *(f"{each:>8}" for each in PEERS))
        for name, program in vars(formulas).items():
            if isinstance(program, DaceProgram):
                taken = measure(program.f, chosen.target)
                ratios.append([taken[peer] / taken["portable"] for peer in PEERS])
                print(
                    f"{name:24}{taken['portable'] * 1e6:10.0f}", *(f"{x:8.2f}" for x in ratios[-1])
                )
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"{'geometric mean':34}", *(f"{each:8.2f}" for each in means))


def build(root: Path, math: str, chosen: argparse.Namespace) -> None:
    (package := root / f"with_{math}").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(formulas.__file__, package)
    (root / "pyproject.toml").write_text(
        f'[project]\nname = "{package.name}"\nversion = "1"\n[tool.gt-aot]\nmath = "{math}"\n'
        f'targets = "{chosen.target}"\ncpu-arch = "{chosen.cpu_arch}"\n'
    )
    subprocess.run([sys.executable, "-m", "gt_aot", "build", "-q", root], check=True)
    sys.path.insert(0, str(root))


def measure(formula: types.FunctionType, target: str) -> dict[str, float]:
    xp = importlib.import_module("cupy" if target == "cuda" else "numpy")
    generator = np.random.default_rng(0)
    *names, _ = formula.__annotations__
    inputs = [generator.uniform(*RANGES[name], POINTS[target]) for name in names]
    arrays = list(map(xp.asarray, inputs))
    calls = {math: prebuilt(formula, math, arrays, xp) for math in ("portable", "system")}
    calls["JAX"] = with_jax(formula, inputs)

    expected = np.empty(1 << 16)
    formula(*(each[: expected.size] for each in inputs), expected)
    for side, call in calls.items():
        got = np.array(call(1)[: expected.size].tolist())
        if not abs(got - expected).max() <= TOLERANCE * abs(expected).max():
            sys.exit(f"{formula.__name__}: {side} differs from NumPy")
    repeats = 10 if target == "cuda" else 3
    turns = [{side: seconds(x, repeats) for side, x in calls.items()} for _ in range(TURNS)]
    return {side: statistics.median(each[side] for each in turns) for side in calls}


def prebuilt(
    formula: types.FunctionType, math: str, arrays: list, xp: types.ModuleType
) -> Callable:
    shim = getattr(importlib.import_module(f"with_{math}.aot.formulas"), formula.__name__)
    out = xp.empty_like(arrays[0])

    def call(repeats: int):
        for _ in range(repeats):
            shim(*arrays, out)
        if xp is not np:
            xp.cuda.runtime.deviceSynchronize()
        return out

    return call


def with_jax(formula: types.FunctionType, inputs: list[np.ndarray]) -> Callable:
    """JAX gets its last result back to write into, so that it allocates nothing."""
    import jax

    class Result:
        def __setitem__(self, _: slice, value: jax.Array) -> None:
            self.value = value

    def pure(_donated: jax.Array, *arrays: jax.Array) -> jax.Array:
        types.FunctionType(formula.__code__, {"np": jax.numpy})(*arrays, out := Result())
        return out.value

    compiled = jax.jit(pure, donate_argnums=0, keep_unused=True)
    arrays = list(map(jax.numpy.asarray, inputs))
    out = jax.numpy.zeros_like(arrays[0])

    def call(repeats: int) -> jax.Array:
        nonlocal out
        for _ in range(repeats):
            out = compiled(out, *arrays)
        return out.block_until_ready()

    return call


def seconds(call: Callable, repeats: int) -> float:
    time.sleep(0.02)  # until the last side's threads have stopped spinning
    start = time.perf_counter()
    call(repeats)
    return (time.perf_counter() - start) / repeats


if __name__ == "__main__":
    main()
