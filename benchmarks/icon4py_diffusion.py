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

EXAMPLE = Path(__file__).parent.parent / "integration/icon4py"


def main(side: str = "") -> None:
    mesh = ["--side", side, "--levels", "60", "--steps", "8"] if side else ["--steps", "50"]
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(EXAMPLE, Path(folder, "overlay"))
        environment = {
            **os.environ,
            "GT_AOT_EXCLUDE": "*.microphysics.*",
            "GT4PY_BUILD_CACHE_LIFETIME": "persistent",
            "GT4PY_BUILD_CACHE_DIR": folder,
        }

        def python(*arguments: str) -> str:
            command = [sys.executable, *arguments]
            done = subprocess.run(command, cwd=root, env=environment, capture_output=True)
            if done.returncode:
                sys.exit(done.stderr.decode())
            return done.stdout.decode()

        def times(backend: str, *flags: str) -> dict[str, float]:
            output = python(*flags, "run.py", "diffusion", "--backend", backend, *mesh)
            return json.loads(output.splitlines()[-1])

        python("-m", "gt_aot", "build")
        rows = {"dace, cold": ((), times("dace"))}
        ours = {flags: times("prebuilt", *flags) for flags in ((), ("-O",))}
        for flags, own in ours.items():
            rows[" ".join(("dace, warm", *flags))] = (flags, times("dace", *flags))
            rows[" ".join(("prebuilt", *flags))] = (flags, own)
    print(f"{'':16}{'to the end of the first step':>30}{'a later step':>24}")
    for label, (flags, row) in rows.items():
        first, step = row["to_end_of_first_step"], row["step"]
        print(
            f"{label:16}{first:19.2f} s {first / ours[flags]['to_end_of_first_step']:7.1f}x"
            f"{step * 1e3:12.2f} ms {step / ours[flags]['step']:7.2f}x"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
