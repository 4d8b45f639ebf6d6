"""A step of icon4py's microphysics, beside each GT4Py backend that compiles it.

    python -O -m benchmarks microphysics FOLDER [--scheme muphys] [--target cuda --side 200]

`dace-plain` is the `dace` backend without its optimiser, which takes many minutes on this
scheme. FOLDER keeps the peers' builds.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "integration/icon4py"
SCHEMES = {"single-moment": ("graupel", "*.muphys.*"), "muphys": ("muphys", "*.microphysics.*")}
"""For each, its case in the example, and the stencils that it does without."""
TURNS = 15
TOLERANCE = 1e-11
"""Of a field's largest value."""


def main() -> None:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=raw)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scheme", choices=SCHEMES, default="single-moment")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--side", type=int, default=50, help="2 × SIDE² cells")
    parser.add_argument("--levels", type=int, default=80)
    parser.add_argument("--peers", nargs="*", default=["gtfn", "dace-plain"])
    chosen = parser.parse_args()

    folder = chosen.folder.resolve()
    root = shutil.copytree(EXAMPLE, folder / f"microphysics_{chosen.target}", dirs_exist_ok=True)
    case, unused = SCHEMES[chosen.scheme]
    settings = {"GT_AOT_TARGETS": chosen.target, "GT_AOT_EXCLUDE": f"*.diffusion.*,{unused}"}
    command = [sys.executable, "-O", "-m", "gt_aot", "build", "--quiet", root]
    subprocess.run(command, env={**os.environ, **settings}, check=True)
    os.environ.update(GT4PY_BUILD_CACHE_LIFETIME="persistent", GT4PY_BUILD_CACHE_DIR=str(folder))
    sys.path.insert(0, str(root))
    import run

    def timed(name: str) -> float:
        start = time.perf_counter()
        cases[name].step(is_first=False)
        run.device_utils.sync(run.model_backends.get_allocator(cases[name].backend))
        return time.perf_counter() - start

    cases = {}
    for name in ("prebuilt", *chosen.peers):
        backend = run.backend_named(name, chosen.target)
        cases[name] = run.case_of(case, backend, chosen.side, chosen.levels)
        cases[name].construct()
        print(f"{name}: the first step took {timed(name):.1f} s", flush=True)
        for key, field in cases[name].outputs.items():
            ours, theirs = cases["prebuilt"].outputs[key].asnumpy(), field.asnumpy()
            if not abs(ours - theirs).max() <= TOLERANCE * abs(theirs).max():
                sys.exit(f"`{key}` differs from that of {name}")

    turns = [{name: timed(name) for name in cases} for _ in range(TURNS)]
    seconds = {name: statistics.median(each[name] for each in turns) for name in cases}
    for name, taken in seconds.items():
        print(f"{name:12}{taken * 1e3:10.2f} ms{taken / seconds['prebuilt']:8.2f}x")


if __name__ == "__main__":
    main()
