"""Programs of gt4py.next, beside GT4Py's `dace` and `gtfn` backends. Run it with `python -O`.

run.py calls             a call with 20 fields and two tables, on one point
run.py kernels [SPLITS]  one build for every mesh, beside theirs for 20 × 4^SPLITS cells
run.py build [JOBS]      a cold build of 12 programs
"""

import functools
import importlib
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import gt4py.next as gtx
import numpy as np
from gt4py.next.program_processors.runners import dace, gtfn

HERE = Path(__file__).parent
KERNELS = ("advect", "hyperdiffuse", "solve")
PEERS = {
    "dace": dace.make_dace_backend(gpu=False, unstructured_horizontal_has_unit_stride=True),
    "gtfn": gtfn.run_gtfn,
}


def build(root: Path, **environment: str) -> None:
    command = [sys.executable, "-m", "gt_aot", "build", "-q", root]
    subprocess.run(command, check=True, env={**os.environ, **environment})


def inputs(p, splits: int, levels: int, more: int = 0):
    """The arguments of a kernel, `out` among them, and its tables."""
    icosahedron = HERE.parents[1] / "integration/gt4py_icosahedron/icosahedron"
    mesh = runpy.run_path(str(icosahedron / "mesh.py"))["generate"](splits)
    sizes = {p.Cell: len(mesh.c2e), p.Edge: len(mesh.e2c), p.K: levels, p.C2EDim: 3}
    generator = np.random.default_rng(0)
    kinds = [*[(p.Cell, p.K)] * (1 + more), (p.Edge, p.K), (p.Cell, p.C2EDim), (p.Cell, p.K)]
    fields = [
        gtx.as_field(x, generator.uniform(-1, 1, [sizes[d] for d in x]), allocator=PEERS["dace"])
        for x in kinds
    ]
    tables = {
        x.value: gtx.as_connectivity(x.target, x.source, table, allocator=PEERS["dace"])
        for x, table in ((p.E2C, mesh.e2c), (p.C2E, mesh.c2e))
    }
    return fields, tables


def compare(name: str, fields, tables, cells: int, levels: int, calls: int) -> None:
    program = getattr(importlib.import_module("meshbench.programs"), name)
    contenders = {
        "gt-aot": getattr(importlib.import_module("meshbench.aot.programs"), name),
        **{
            label: program.with_backend(backend).with_static_params("cells", "levels")
            for label, backend in PEERS.items()
        },
    }
    runs = {
        label: functools.partial(each, *fields, cells, levels, offset_provider=tables)
        for label, each in contenders.items()
    }
    results = []
    for run in runs.values():
        fields[-1].ndarray[...] = 0
        run()
        results.append(fields[-1].asnumpy().copy())
        np.testing.assert_allclose(results[-1], results[0], rtol=0, atol=1e-12)
    best = dict.fromkeys(runs, float("inf"))
    for _ in range(15):
        for label, run in runs.items():
            best[label] = min(best[label], timeit.timeit(run, number=calls) / calls)
    for label, seconds in best.items():
        print(f"{name:16}{label:8}{seconds * 1e6:12.2f} µs {seconds / best['gt-aot']:8.2f}x")


def calls(root: Path) -> None:
    build(root)
    fields, tables = inputs(importlib.import_module("meshbench.programs"), 0, 1, more=16)
    compare("twenty_fields", fields, tables, 1, 1, calls=1000)


def kernels(root: Path, splits: int = 5) -> None:
    build(root)
    fields, tables = inputs(importlib.import_module("meshbench.programs"), splits, 60)
    for name in KERNELS:
        compare(name, fields, tables, *fields[0].shape, calls=3)


def cold_build(root: Path, jobs: int = len(os.sched_getaffinity(0))) -> None:
    source = (root / "meshbench/programs.py").read_text().partition("# fmt: off")[0]
    (root / "meshbench/programs.py").unlink()
    for number in range(4):
        own = re.sub(r"\b(0\.01|3\.0)\b", rf"\g<1>{number + 1}", source)
        (root / f"meshbench/part{number}.py").write_text(own)
    environment = {
        "GT_AOT_STENCILS": "meshbench",
        "GT_AOT_JOBS": str(jobs),
        "GT_AOT_CACHE_DIR": str(root / "cache"),
        "GT4PY_BUILD_JOBS": str(jobs),
        "GT4PY_BUILD_CACHE_LIFETIME": "session",
        "PYTHONPATH": str(root),
    }
    seconds = {}
    for label in ("gt-aot", *PEERS):
        start = time.perf_counter()
        if label == "gt-aot":
            build(root, **environment)
        else:
            command = [sys.executable, "-O", __file__, "jit", label]
            subprocess.run(command, check=True, env={**os.environ, **environment}, cwd=root)
        seconds[label] = time.perf_counter() - start
        print(f"{label:8}{seconds[label]:8.1f} s {seconds[label] / seconds['gt-aot']:8.2f}x")


def jit(peer: str) -> None:
    sys.path.insert(0, os.environ["PYTHONPATH"])
    parts = [importlib.import_module(f"meshbench.part{number}") for number in range(4)]
    tables = inputs(parts[0], 1, 1)[1]
    programs = [getattr(part, name).with_backend(PEERS[peer]) for part in parts for name in KERNELS]
    for program in programs:
        program.compile(offset_provider=tables)
    gtx.wait_for_compilation()


def main(task: str = "", *options: str) -> None:
    tasks = {"calls": calls, "kernels": kernels, "build": cold_build}
    if task == "jit":
        jit(*options)
    elif task not in tasks:
        sys.exit(__doc__)
    else:
        with tempfile.TemporaryDirectory() as folder:
            root = shutil.copytree(HERE, Path(folder, "project"))
            sys.path.insert(0, str(root))
            tasks[task](root, *map(int, options))


if __name__ == "__main__":
    main(*sys.argv[1:])
