"""icon4py's own driver, recorded on one rank and a small globe, then run with no compiler."""

import json
import os
import shutil
import sys

import numpy as np
import pytest

from tests.support import REPOSITORY, copy_example, run

pytestmark = pytest.mark.full

ACTIVATED = (sys.executable, "-m", "icon_prebuilt.aot", "--run", "--")
CLOUD = 1e-3


def options(grid, experiment="moist_wave"):
    files = ("--grid-file-path", f"{grid}.nc", "--config-file-path", experiment)
    return (*files, "--icon4py-backend", "dace_cpu", "--log-level", "warning")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = copy_example(__file__, tmp_path_factory.mktemp("driver") / "overlay")
    (root / "gt-aot.recorded.toml").unlink()
    for words in (("small.nc", "--splits", 2), ("globe.nc",), ("region.nc", "--limited-area")):
        run(sys.executable, "globe.py", *words, cwd=root)
    gt_aot = (sys.executable, "-m", "gt_aot")
    run(*gt_aot, "record", "--compile", "--", "icon4py-driver", *options("small"), cwd=root)
    run(*gt_aot, "build", cwd=root)
    return root


def observed(root, name, *words, launcher=(), env=None):
    """The state after a step, with the ranks' points put together."""
    command = (*launcher, *ACTIVATED, sys.executable, "observe.py", name, "--cloud", CLOUD, *words)
    run(*command, cwd=root, env=env or {"PATH": os.devnull})
    parts = [np.load(each) for each in root.glob(f"{name}_*.npz")]
    joined = {key: np.concatenate([each[key] for each in parts]) for key in parts[0]}
    return {x: joined[x][np.argsort(joined[f"{x}_rows"])] for x in joined if "_rows" not in x}


@pytest.mark.parametrize("grid", ["globe", "region"])
def test_the_wave_is_in_balance_and_a_uniform_tracer_stays_uniform(root, grid):
    """Geometry, metrics and dynamics together keep a jet of 35 m/s, and make no vertical wind."""
    dry = shutil.copytree(root / "moist_wave", root / f"without_physics_{grid}")
    namelists = json.loads((file := dry / "NAMELIST_ICON_output_atm.json").read_text())
    del namelists["aes_phy_nml"]
    file.write_text(json.dumps(namelists))
    state = observed(root, grid, *options(grid, dry))
    assert 34.5 < abs(state["vn"]).max() < 36
    assert 0 < abs(state["w"]).max() < 0.1
    np.testing.assert_allclose(state["qc"], CLOUD, rtol=1e-12)


def test_two_ranks_give_the_bits_of_one(root):
    one = observed(root, "one", *options("globe"))
    assert one["qr"].max() > 0, "muphys has made rain"
    launcher = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2)
    with_ghex = {"PYTHONPATH": REPOSITORY / ".venv-ghex"}
    two = observed(root, "two", *options("globe"), launcher=launcher, env=with_ghex)
    assert len(list(root.glob("two_*.npz"))) == 2
    for name, values in one.items():
        assert np.isfinite(values).all() and two[name].tobytes() == values.tobytes(), name
