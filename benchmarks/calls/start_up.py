"""From the start of a process to a first result, beside `import numpy`."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import smallest_model

PEAK_MEMORY = "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
PROGRAMS = {
    "import numpy": "import numpy",
    "first result": "import numpy\n"
    "from smallest.aot.ops import corner\n"
    "corner(numpy.ones((4, 4)), out := numpy.zeros((4, 4)), 2.0)\n"
    "assert out[0, 0] == 2",
}


def measure(code: str, folder: Path) -> tuple[float, float]:
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-c", f"{code}\n{PEAK_MEMORY}"]
    start = time.perf_counter()
    kilobytes = subprocess.check_output(command, cwd=folder, env=environment)
    return time.perf_counter() - start, int(kilobytes) / 1000


def main() -> None:
    with smallest_model.built() as root:
        installed = root / "installed"
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation", "--no-deps"]
        subprocess.run([*pip, "--target", installed, root], check=True)
        cases = {
            "import numpy": (PROGRAMS["import numpy"], installed),
            "first result, installed": (PROGRAMS["first result"], installed),
            "first result, in place": (PROGRAMS["first result"], root),
        }
        rounds = [[measure(*case) for case in cases.values()] for _ in range(21)]
    medians = [
        [statistics.median(values) for values in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]
    numpy_seconds, numpy_memory = medians[0]
    for label, (seconds, memory) in zip(cases, medians, strict=True):
        print(f"{label:24}{seconds * 1e3:7.1f} ms {seconds / numpy_seconds:6.2f}x", end="")
        print(f"{memory:7.1f} MB {memory - numpy_memory:+6.1f}")


if __name__ == "__main__":
    main()
