"""icon4py's dynamical core and diffusion as steps: from Python, Fortran and C++, with one trace."""

import shutil
import sys

import numpy as np
import pytest

from tests import targets
from tests.support import copy_example, run

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = copy_example(__file__, tmp_path_factory.mktemp("steps") / "overlay")
    shutil.copytree(root / "wave_steps", root, dirs_exist_ok=True)
    built = {"GT_AOT_TARGETS": "cpu,cuda" if targets.has_gpu() else "cpu"}
    run(sys.executable, "-m", "gt_aot", "build", root, env=built)
    package = run(sys.executable, "-m", "icon_prebuilt.aot", "--cmakedir", cwd=root).stdout.strip()
    run(
        "cmake", "-S", "hosts", "-B", "build", "-GNinja", f"-Dicon_prebuilt_DIR={package}", cwd=root
    )
    run("cmake", "--build", "build", cwd=root)
    return root


@pytest.mark.parametrize("mesh", [(2, 20), (3, 35)], ids=["320_cells", "1280_cells"])
def test_ten_steps_have_the_bits_of_python(root, target, mesh, tmp_path):
    options = ("--device", target.name, "--splits", mesh[0], "--levels", mesh[1])
    run(sys.executable, "time_loop.py", tmp_path, *options, cwd=root)
    expected = (tmp_path / "python.bin").read_bytes()
    assert np.isfinite(np.frombuffer(expected)).all() and np.frombuffer(expected).any()

    run(sys.executable, "time_loop.py", tmp_path / "native", *options, "--activate", cwd=root)
    assert (tmp_path / "native/python.bin").read_bytes() == expected
    for language in ("cpp", "fortran") if target.name == "cpu" else ("cpp",):
        run(host := root / f"build/wave_{language}", target.name, cwd=tmp_path)
        assert (tmp_path / f"{language}.bin").read_bytes() == expected
        assert "libpython" not in run("ldd", host).stdout


def test_a_new_record_gives_the_stored_traces(root):
    copy = shutil.copytree(root, root.with_name("again"), ignore=shutil.ignore_patterns("*.trace"))
    wave = (
        sys.executable,
        "baroclinic_wave.py",
        "--splits",
        2,
        "--levels",
        30,
        "--backend",
        "dace",
    )
    activated = (sys.executable, "-m", "icon_prebuilt.aot", "--run", "--")
    run(sys.executable, "-m", "gt_aot", "record", "--", *activated, *wave, cwd=copy)
    for name in ("dycore", "diffusion"):
        file = f"gt-aot.steps/{name}.trace"
        assert (copy / file).read_text() == (root / file).read_text()
