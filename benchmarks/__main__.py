"""Lists the benchmarks, or runs one: `python -m benchmarks [NAME [ITS ARGUMENTS]]`."""

import ast
import os
import sys
from pathlib import Path

HERE = Path(__file__).parent
SUBJECTS = {
    "whole models, which need icon4py 0.4.1": {
        "dycore": "models/icon4py_dycore",
        "microphysics": "models/icon4py_microphysics.py",
        "diffusion": "models/icon4py_diffusion.py",
        "census": "models/icon4py_census.py",
    },
    "calls and start-up": {
        "python-calls": "calls/python_calls.py",
        "host-calls": "calls/host_calls.py",
        "gpu-calls": "calls/gpu_calls.py",
        "activated-calls": "calls/activated_calls.py",
        "idle-checks": "calls/idle_checks.py",
        "start-up": "calls/start_up.py",
    },
    "builds": {
        "build-time": "builds/build_time.py",
        "rank-start": "builds/rank_start.py",
        "shards": "builds/shards.py",
        "growth": "builds/growth.py",
    },
    "kernels": {
        "kernels": "kernels",
        "elementary": "elementary",
        "accuracy": "elementary/accuracy.py",
    },
    "GT4Py's frontends": {"next": "gt4py_next/run.py", "cartesian": "gt4py_cartesian"},
}


def summary(path: Path) -> str:
    script = path / "__main__.py" if path.is_dir() else path
    return str(ast.get_docstring(ast.parse(script.read_bytes()))).splitlines()[0]


def main(name: str = "", *arguments: str) -> None:
    paths = {name: HERE / path for own in SUBJECTS.values() for name, path in own.items()}
    if name in paths:
        search_path = os.pathsep.join(filter(None, (str(HERE.parent), os.getenv("PYTHONPATH"))))
        command = [sys.executable, *["-O"] * sys.flags.optimize, str(paths[name]), *arguments]
        os.execve(sys.executable, command, {**os.environ, "PYTHONPATH": search_path})
    print(__doc__)
    for subject, own in SUBJECTS.items():
        print(f"\n{subject}:", *(f"  {x:17}{summary(paths[x])}" for x in own), sep="\n")
    if name not in ("", "-h", "--help"):
        sys.exit(f"\nThere is no benchmark {name}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
