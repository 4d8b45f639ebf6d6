"""A model of any number of different stencils, and what the build benchmarks share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

PER_MODULE = 10

HEAD = """\
import dace
import numpy as np

I, J, K = (dace.symbol(name) for name in "IJK")
Field = dace.float64[I, J, K]
"""

BODIES = [
    """
    out[1:-1, 1:-1, :] = {c} * u[1:-1, 1:-1, :] - (
        u[2:, 1:-1, :] + u[:-2, 1:-1, :] + u[1:-1, 2:, :] + u[1:-1, :-2, :]
    )
""",
    """
    for i, j, k in dace.map[0:I, 0:J, 0:K]:
        out[i, j, k] = max(0.0, u[i, j, k] - {c} * np.exp(u[i, j, k] / (1.0 + u[i, j, k])))
""",
    """
    flux = {c} * (u[1:, :, :] - u[:-1, :, :])
    out[1:-1, :, :] = flux[1:, :, :] - flux[:-1, :, :]
""",
    """
    out[:, :, 0] = u[:, :, 0]
    for k in range(1, K):
        out[:, :, k] = out[:, :, k - 1] + {c} * u[:, :, k]
""",
    """
    for i, j, k in dace.map[0:I, 1:J, 0:K]:
        if u[i, j, k] > {c}:
            out[i, j, k] = u[i, j, k] - u[i, j - 1, k]
        else:
            out[i, j, k] = 0.0
""",
]


def write_model(root: Path, count: int) -> list[str]:
    """Writes the project `many`, and returns its modules. Stencil n holds the constant n.5."""
    (root / "many").mkdir(parents=True)
    (root / "many" / "__init__.py").touch()
    (root / "pyproject.toml").write_text('[project]\nname = "many"\nversion = "1"\n[tool.gt-aot]\n')
    modules = []
    for first in range(0, count, PER_MODULE):
        programs = (
            f"\n\n@dace.program\ndef stencil_{n}(u: Field, out: Field):"
            + BODIES[n % len(BODIES)].format(c=f"{n}.5")
            for n in range(first, min(count, first + PER_MODULE))
        )
        modules.append(f"many.part_{len(modules)}")
        (root / f"{modules[-1].replace('.', '/')}.py").write_text(HEAD + "".join(programs))
    return modules


def environment(root: Path, **more: str) -> dict[str, str]:
    """Every cache, ours and DaCe's, lies in the project, so a new project starts cold."""
    variables = {
        **os.environ,
        "GT_AOT_CACHE_DIR": str(root / "cache"),
        "XDG_CACHE_HOME": str(root / "other-caches"),
        "DACE_BUILD_CACHE_DIR": str(root / "other-caches"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(filter(None, [str(root), os.environ.get("PYTHONPATH")])),
        **more,
    }
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables


def seconds(root: Path, *command: str, **more: str) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, env=environment(root, **more), capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start


def build(root: Path, *arguments: str, **more: str) -> tuple[float, dict[str, Any]]:
    """The seconds that `gt-aot build` takes, and its report."""
    command = [sys.executable, "-m", "gt_aot", "build", "--report", "report.json", *arguments]
    return seconds(root, *command, **more), json.loads((root / "report.json").read_text())


def show(
    what: str, value: float, peer: str, peers_value: float, target: str, unit: str = "s"
) -> None:
    print(
        f"{what:24}{value:9.2f} {unit:4}{value / peers_value:7.3f} x {peer}"
        f" ({peers_value:.2f} {unit})" + (f"; target {target}" if target else ""),
        flush=True,
    )
