"""Starts many ranks at once, each to its first result, beside DaCe's JIT with a warm cache.

It needs strace, to count the files that a rank opens.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from many_stencils import build, environment, seconds, show, write_model

OURS = [
    sys.executable,
    "-c",
    "import numpy as np; from many.aot.part_0 import stencil_0;"
    " stencil_0(np.ones((8, 8, 8)), np.zeros((8, 8, 8)))",
]
JIT = [
    sys.executable,
    str(Path(__file__).with_name("dace_jit.py").resolve()),
    "call",
    "many.part_0",
]


def start_up(root: Path, command: list[str], ranks: int) -> float:
    variables = environment(root, OMP_NUM_THREADS="1")
    start = time.perf_counter()
    running = [subprocess.Popen(command, cwd=root, env=variables) for _ in range(ranks)]
    statuses = [rank.wait() for rank in running]
    assert not any(statuses)
    return time.perf_counter() - start


def opens(root: Path, command: list[str]) -> int:
    seconds(root, "strace", "-f", "-qq", "-e", "open,openat", "-o", "trace", *command)
    return (root / "trace").read_text().count("open")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=32)
    parser.add_argument("--count", type=int, default=10, help="stencils")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_model(root, chosen.count)
        build(root)
        for command in (OURS, JIT):
            seconds(root, *command)
        ours, jit = (start_up(root, command, chosen.ranks) for command in (OURS, JIT))
        show(f"{chosen.ranks} ranks start", ours, "DaCe's JIT", jit, "")
        ours, jit = (chosen.ranks * opens(root, command) for command in (OURS, JIT))
        show("files that they open", ours, "DaCe's JIT", jit, "", unit="")


if __name__ == "__main__":
    main()
