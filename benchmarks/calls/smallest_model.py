"""A stencil with two arrays, a scalar and no loop, so that a call's time is all overhead."""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

STENCIL = """\
import dace

N, M = dace.symbol("N"), dace.symbol("M")


@dace.program
def corner(u: dace.float64[N, M], out: dace.float64[N, M], factor: dace.float64):
    out[0, 0] = factor * u[0, 0]
"""


@contextlib.contextmanager
def built() -> Iterator[Path]:
    """The project's folder, with `smallest` built in place and importable."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "smallest").mkdir()
        (root / "smallest/__init__.py").touch()
        (root / "smallest/ops.py").write_text(STENCIL)
        (root / "pyproject.toml").write_text(
            '[project]\nname = "smallest"\nversion = "1"\n'
            '[tool.setuptools]\npackages = ["smallest"]\n[tool.gt-aot]\n'
        )
        subprocess.run([sys.executable, "-m", "gt_aot", "build", "-q", root], check=True)
        sys.path.insert(0, folder)
        yield root


def compiled_by_dace(root: Path) -> Any:
    import dace
    from smallest.ops import corner

    dace.Config.set("compiler", "allow_view_arguments", value=True)
    sdfg = corner.to_sdfg()
    sdfg.build_folder = str(root / "dace")
    return sdfg.compile()
