"""A time step of icon4py's dynamical core and diffusion, and each of its programs, beside the JIT.

    python -O -m benchmarks dycore FOLDER [--target cuda --splits 6]

The JIT is GT4Py's `dace` backend with icon4py's own options, and with the mesh's bounds compiled
in. It takes 6 to 20 minutes on two cores to compile them, so FOLDER keeps its cache.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

EXAMPLE = Path(__file__).resolve().parents[3] / "integration/icon4py"
ONLY_FOR_OUTPUT_AND_RANKS = ("uxarray", "zarr", "serialbox", "pymetis")


def build(root: Path, target: str, limited_area: bool) -> None:
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True)
    shutil.copytree(EXAMPLE / "wave_steps", root, dirs_exist_ok=True)
    record = (root / "gt-aot.recorded.toml").read_text()
    if limited_area:
        record = record.replace('"limited_area" = [false]', '"limited_area" = [true]')
    (root / "gt-aot.recorded.toml").write_text(record)
    settings = {"GT_AOT_TARGETS": target}
    start = time.perf_counter()
    command = [sys.executable, "-O", "-m", "gt_aot", "build", "--quiet", root]
    subprocess.run(command, env={**os.environ, **settings}, check=True)
    print(f"the build took {time.perf_counter() - start:.0f} s", flush=True)


def start_up(root: Path, with_jit: bool) -> None:
    """From the start of the process to the end of the driver's first step, at best of three.

    A warm cache serves the JIT as quickly without its optimiser, which only makes it slow to fill.
    """
    driver = [sys.executable, "baroclinic_wave.py", "--steps", "1"]
    run = [sys.executable, "-m", "icon_prebuilt.aot", "--run", "--"]
    commands = {"--run": [*run, *driver, "--backend", "dace"], "gt4py_backend": driver}
    if with_jit:
        commands["JIT"] = [*driver, "--backend", "dace-plain"]
    taken = {name: [] for name in commands}
    for name, command in [*commands.items()] * 3:
        environment = os.environ if name == "JIT" else {**os.environ, "PATH": os.devnull}
        start = time.perf_counter()
        subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True)
        taken[name].append(time.perf_counter() - start)
    best = {name: min(times) for name, times in taken.items()}
    for name, seconds in best.items():
        print(f"{name:14}{seconds:6.1f} s; --run takes {best['--run'] / seconds:.2f} of that")


def record(root: Path) -> None:
    """Recording with `--compile` and then building, beside a cold build of the same record."""
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(EXAMPLE, root, ignore=shutil.ignore_patterns("*.recorded.toml"))

    def seconds(cache: str, *words: str) -> float:
        environment = {**os.environ, "GT_AOT_CACHE_DIR": str(root / cache)}
        start, command = time.perf_counter(), [sys.executable, "-m", "gt_aot", *words]
        subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start

    driver = (sys.executable, "baroclinic_wave.py", "--steps", "1", "--backend", "dace")
    run, then = seconds("first", "record", "--compile", "--", *driver), seconds("first", "build")
    cold = seconds("second", "build")
    print(f"{run:.0f} s and {then:.0f} s, {(run + then) / cold:.2f} of a cold build's {cold:.0f} s")


def host_time(root: Path) -> None:
    """All that a substep takes beside its kernels, which are replaced by ones that do nothing."""
    prefix, here = root / "icon_prebuilt/aot/_gt_aot", Path(__file__).parent / "host_time"
    states = (sys.executable, "-Wignore", "time_loop.py", ".", "--splits", "1", "--levels", "20")
    subprocess.run(states, cwd=root, check=True, capture_output=True)
    library = prefix / "lib/libicon_prebuilt_stencils.so"
    symbols = subprocess.check_output(["nm", "--dynamic", library], text=True)
    tables = re.findall(r"icon_prebuilt_private_[0-9a-f]{16}", symbols)
    sources = (prefix / "share/icon_prebuilt/icon_prebuilt.f90", *sorted(here.iterdir()))
    headers = Path(__file__).resolve().parents[3] / "gt_aot/runtime/native/include"
    command = ["gfortran", "-O2", f"-I{headers}", *sources, library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run([*command, "-o", "substeps"], cwd=root, check=True)
    subprocess.run("./substeps", cwd=root, env={"TABLES": " ".join(tables)}, check=True)


def main() -> None:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=raw)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--splits", type=int, default=4, help="20 × 4^SPLITS cells")
    parser.add_argument("--levels", type=int, default=80)
    parser.add_argument("--turns", type=int, default=15, help="a time is the median of so many")
    parser.add_argument("--limited-area", action="store_true")
    parser.add_argument("--start-up", action="store_true", help="time the way to the first step")
    parser.add_argument("--record", action="store_true", help="time a record and its build")
    parser.add_argument("--host-time", action="store_true", help="of a substep from Fortran")
    parser.add_argument("--no-jit", action="store_true")
    chosen = parser.parse_args()

    folder = chosen.folder.resolve()
    if chosen.record:
        return record(folder / "record")
    build(root := folder / chosen.target, chosen.target, chosen.limited_area)
    os.environ.update(GT4PY_BUILD_CACHE_LIFETIME="persistent", GT4PY_BUILD_CACHE_DIR=str(folder))
    if chosen.start_up:
        return start_up(root, not chosen.no_jit)
    if chosen.host_time:
        return host_time(root)
    sys.path.insert(0, str(root))
    sys.modules.update({name: mock.MagicMock() for name in ONLY_FOR_OUTPUT_AND_RANKS})
    import measure
    import wave_model

    model = wave_model.Model(
        chosen.target, chosen.splits, chosen.levels, chosen.limited_area, folder
    )
    if not chosen.no_jit:
        model.compile_jit()
    return measure.report(model, chosen.turns)


if __name__ == "__main__":
    main()
