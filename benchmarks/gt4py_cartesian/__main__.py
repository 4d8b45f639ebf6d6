"""GTScript stencils beside GT4Py's own backends: a cold build, the cost of a call, and kernels.

Each contender runs in a process of its own, on arrays in the layout that it is tuned for.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
NAMES = ("scale", "diffusion", "tridiagonal", "parabolic_flux", "vorticity")


def write_model(root: Path, gains: int) -> None:
    (root / "model").mkdir()
    (root / "model/__init__.py").touch()
    shutil.copy(HERE / "stencils.py", root / "model")
    stencils = [f"model.stencils:{name}" for name in NAMES]
    lines = ["[project]", 'name = "model"', 'version = "1"', "[tool.gt-aot]"]
    lines += [f"stencils = {json.dumps(stencils)}", "[tool.gt-aot.variants]"]
    lines += [f'"{each}" = {{ gain = {list(range(1, gains + 1))} }}' for each in stencils]
    (root / "pyproject.toml").write_text("\n".join(lines))


def python(root: Path, *arguments: object) -> tuple[float, str]:
    """Runs in a subfolder, since pyproject.toml would mislead GT4Py's own use of setuptools."""
    caches = ("GT_AOT_CACHE_DIR", "GT_CACHE_ROOT", "XDG_CACHE_HOME", "DACE_BUILD_CACHE_DIR")
    variables = {**os.environ, **{name: str(root / name) for name in caches}}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (folder := root / "GT_CACHE_ROOT").mkdir(exist_ok=True)
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def show(what: str, ours: float, theirs: dict[str, float], unit: str, scale: float) -> None:
    peers = (f"{each / ours:7.2f} x faster than {name}" for name, each in theirs.items())
    print(f"{what:28}{ours * scale:9.2f} {unit:3}", *peers, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gains", type=int, default=4, help="builds of each of 5 definitions")
    parser.add_argument("--domain", type=int, nargs=3, default=[192, 192, 80], metavar="N")
    parser.add_argument("--peers", nargs="+", default=["dace:cpu", "gt:cpu_ifirst"])
    chosen = parser.parse_args()
    peers, measure = chosen.peers, HERE / "measure.py"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_model(root, chosen.gains)
        cold = python(root, "-m", "gt_aot", "build", root)[0]
        jit = {peer: python(root, measure, "build", peer, chosen.gains)[0] for peer in peers}
        show(f"cold build of {len(NAMES) * chosen.gains} stencils", cold, jit, "s", 1)
        printed = {
            each: python(root, measure, "run", each, chosen.gains, *chosen.domain)[1]
            for each in ("gt-aot", *peers)
        }
    theirs = {each: json.loads(text.splitlines()[-1]) for each, text in printed.items()}
    ours = theirs.pop("gt-aot")

    for kind in ("checked", "frozen"):
        times = {peer: each[kind] for peer, each in theirs.items()}
        show(f"guarded call, beside {kind}", ours["checked"], times, "us", 1e6)
    for name in NAMES:
        for each in theirs.values():
            assert math.isclose(ours["sums"][name], each["sums"][name], rel_tol=1e-9), name
        times = {peer: each["kernels"][name] for peer, each in theirs.items()}
        show(name, ours["kernels"][name], times, "ms", 1e3)
    means = {
        name: statistics.geometric_mean(each["kernels"].values())
        for name, each in {"gt-aot": ours, **theirs}.items()
    }
    show("geometric mean", means.pop("gt-aot"), means, "ms", 1e3)


if __name__ == "__main__":
    main()
