"""icon4py's diffusion, prebuilt and with the `dace` JIT: the wait for a first step, and a step.

icon4py_diffusion.py [SIDE]   on `simple_grid`, or on 2 × SIDE² cells of 60 levels
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "integration/icon4py"
STEPS = Path(__file__).resolve().with_name("icon4py_steps.py")


def main(side: str = "") -> None:
    mesh = ["--side", side, "--levels", "60"] if side else []
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(EXAMPLE, Path(folder, "overlay"))
        environment = {
            **os.environ,
            "PYTHONPATH": str(root),
            "GT_AOT_EXCLUDE": "*graupel*",
            "GT4PY_BUILD_CACHE_LIFETIME": "persistent",
            "GT4PY_BUILD_CACHE_DIR": folder,
        }

        def python(*arguments: str) -> dict[str, float]:
            command = [sys.executable, *arguments]
            done = subprocess.run(command, cwd=root, env=environment, capture_output=True)
            if done.returncode:
                sys.exit(done.stderr.decode())
            return json.loads(done.stdout.splitlines()[-1]) if done.stdout else {}

        def wait(backend: str, *flags: str) -> float:
            options = ("--backend", backend, "--steps", "1", *mesh)
            return python(*flags, "run.py", "diffusion", *options)["to_end_of_first_step"]

        python("-m", "gt_aot", "build")
        cold = wait("dace")
        for flags in ((), ("-O",)):
            ours, warm = wait("prebuilt", *flags), wait("dace", *flags)
            if not flags:
                show("first step, beside the cold JIT", ours, cold)
            show(" ".join(("first step, beside the warm JIT", *flags)), ours, warm)
            steps = python(*flags, str(STEPS), *mesh)
            show(" ".join(("a later step", *flags)), steps["prebuilt"], steps["dace"])


def show(what: str, ours: float, theirs: float) -> None:
    print(f"{what:36}{ours * 1e3:10.2f} ms{theirs * 1e3:12.2f} ms{theirs / ours:8.2f}x", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
