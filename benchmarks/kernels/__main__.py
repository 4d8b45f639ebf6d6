"""Kernel times beside DaCe, Numba and the memory's speed."""

import argparse
import importlib
import itertools
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import dace
import numpy as np

from benchmarks.kernels import peers
from benchmarks.kernels.layouts import LAYOUTS, rewritten

HERE = Path(__file__).parent
NAMES = re.findall(r"^def (\w+)", (HERE / "stencils.py").read_text(), re.MULTILINE)
SIZES = {
    "cpu": {"in cache": (24, 24, 40), "large": (400, 400, 80)},
    "cuda": {"in cache": (64, 64, 80), "large": (1024, 1024, 80)},
}
PASSES = {"relaxation": 5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help="kernels to run; all by default")
    parser.add_argument("--target", choices=SIZES, default="cpu")
    parser.add_argument("--peers", nargs="*", default=[*peers.DACE_PEERS, "Numba"])
    parser.add_argument("--folder", type=Path, help="keeps the builds, for another run")
    parser.add_argument("--chart", type=Path, help="draws the large size to this file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.folder or Path(scratch)
        build(root, options)
        for label, shape in SIZES[options.target].items():
            cases = itertools.product(LAYOUTS, options.names)
            times = {case: measure(root, *case, shape, options) for case in cases}
            report(f"{label}, {shape}", times)
    if options.chart:
        from benchmarks.kernels import chart

        chart.draw(times, f"{options.target}, " + " × ".join(map(str, shape)), options.chart)


def build(root: Path, options: argparse.Namespace) -> None:
    (root / "bench").mkdir(parents=True, exist_ok=True)
    (root / "bench/__init__.py").touch()
    for layout in LAYOUTS:
        for source, path in (("stencils", f"bench/{layout}"), ("loops", f"loops_{layout}")):
            (root / f"{path}.py").write_text(rewritten((HERE / f"{source}.py").read_text(), layout))
    listed = [f"bench.{layout}:{name}" for layout in LAYOUTS for name in options.names]
    (root / "pyproject.toml").write_text(
        '[project]\nname = "bench"\nversion = "1"\n[tool.setuptools]\npackages = ["bench"]\n'
        f"[tool.gt-aot]\nstencils = {listed}\ntargets = {[options.target]}\n"
    )
    subprocess.run([sys.executable, "-m", "gt_aot", "build", "-q", root], check=True)
    sys.path.insert(0, str(root))
    wanted = itertools.product(LAYOUTS, options.names, set(options.peers) & set(peers.DACE_PEERS))
    workers, context = len(os.sched_getaffinity(0)), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context) as pool:
        jobs = [
            pool.submit(peers.compile_with_dace, root, *each, options.target) for each in wanted
        ]
    for job in jobs:
        job.result()


def measure(
    root: Path, layout: str, name: str, shape: tuple[int, int, int], options: argparse.Namespace
) -> dict[str, float]:
    xp = importlib.import_module("cupy" if options.target == "cuda" else "numpy")
    sizes = {"NI": shape[0], "NJ": shape[1], "NK": shape[2], "CELLS": shape[0] * shape[1]}
    kinds = getattr(importlib.import_module(f"bench.{layout}"), name).f.__annotations__
    arrays = {key: example(kind, sizes, xp) for key, kind in kinds.items()}
    ours = getattr(importlib.import_module(f"bench.aot.{layout}"), name)
    calls: dict[str, Callable | None] = {"gt-aot": lambda: ours(*arrays.values())}
    for peer in options.peers:
        if peer in peers.DACE_PEERS:
            calls[peer] = peers.dace_call(root, layout, name, peer, **arrays, **sizes)
        elif xp is np:
            loops = getattr(importlib.import_module(f"loops_{layout}"), name)
            calls[peer] = lambda loops=loops: loops(*arrays.values(), *shape)
    calls["stream"] = peers.streaming_call(arrays, PASSES.get(name, 1))
    wait = xp.cuda.runtime.deviceSynchronize if xp is not np else lambda: None

    expected = None
    for peer, call in list(calls.items()):
        arrays["out"][...] = 0
        wait()
        if call:
            call()
            wait()
        expected = arrays["out"].copy() if expected is None else expected
        if not call or (peer != "stream" and not xp.allclose(arrays["out"], expected, 1e-8, 1e-9)):
            print(f"{peer} has no result, or another, for {layout}.{name}", file=sys.stderr)
            del calls[peer]
    rounds = [{peer: seconds(call, wait) for peer, call in calls.items()} for _ in range(3)]
    return {peer: min(each[peer] for each in rounds) for peer in calls}


def example(kind: dace.data.Array, sizes: dict[str, int], xp: Any) -> Any:
    shape = [int(dace.symbolic.evaluate(extent, sizes)) for extent in kind.shape]
    if kind.dtype == dace.float64:
        return xp.random.default_rng().random(shape)
    # Neighbours are near in memory, as on a mesh that is numbered well.
    nearby = xp.arange(shape[1]) + xp.array([[-sizes["NJ"]], [0], [1]])
    return (nearby % shape[1]).astype("int32")


def seconds(call: Callable, wait: Callable) -> float:
    """The mean over as many calls as take 30 ms."""
    for count in (4**power for power in itertools.count()):
        start = time.perf_counter()
        for _ in range(count):
            call()
        wait()
        if (taken := time.perf_counter() - start) > 0.03:
            return taken / count
    raise AssertionError


def report(title: str, times: dict[tuple[str, str], dict[str, float]]) -> None:
    others = [p for p in dict.fromkeys(itertools.chain(*times.values())) if p != "gt-aot"]
    ratios = {
        peer: {case: each[peer] / each["gt-aot"] for case, each in times.items() if peer in each}
        for peer in others
    }
    print(f"\n{title}: gt-aot's time, and each peer's as a multiple of it")
    print(f"{'':26}{'µs':>9}", *(f"{peer:>14}" for peer in others))
    for case, each in times.items():
        cells = (f"{ratios[peer].get(case, float('nan')):14.2f}" for peer in others)
        print(f"{' '.join(case):26}{each['gt-aot'] * 1e6:9.1f}", *cells)
    for label, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
        print(f"{label:35}", *(f"{summary(ratios[peer].values()):14.2f}" for peer in others))


if __name__ == "__main__":
    main()
