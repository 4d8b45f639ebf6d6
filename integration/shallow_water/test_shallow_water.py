import importlib
import os
import sys

import numpy as np
import pytest

from tests.support import copy_example, run
from tests.targets import has_gpu

SIZE, LAYERS, STEPS = 24, 5, 60


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the example, built in place. With a GPU at hand, for that too."""
    root = copy_example(__file__, tmp_path_factory.mktemp("example") / "project")
    targets = {"GT_AOT_TARGETS": "cpu,cuda" if has_gpu() else "cpu"}
    run(sys.executable, "-m", "gt_aot", "build", root, env=targets)
    sys.path.insert(0, str(root))
    yield root
    sys.path.remove(str(root))


@pytest.fixture(scope="module")
def reference(project):
    return importlib.import_module("shallow_water.reference")


@pytest.fixture(scope="module")
def simulate(project):
    def simulate(size=SIZE, layers=LAYERS, steps=STEPS, **options):
        model = importlib.import_module("shallow_water.model").Model(size, layers, **options)
        for _ in range(steps):
            model.step()
        return model

    return simulate


@pytest.mark.parametrize("layers", [1, LAYERS])
def test_it_matches_numpy(simulate, reference, target, layers):
    model = simulate(layers=layers, bump=0.05, xp=target.xp)
    expected = reference.start(SIZE, layers, bump=0.05)
    for _ in range(STEPS):
        expected = reference.step(expected, model.dt, model.dx)
    assert expected["rain"].max() > 1e-3
    for name, field in model.fields().items():
        np.testing.assert_allclose(field, expected[name], rtol=0, atol=1e-11, err_msg=name)


def test_balanced_jets_drift_less_on_a_finer_grid(simulate, reference):
    def drift(size):
        end, start = simulate(size, 1, 2 * size, bump=0).fields(), reference.start(size, 1, bump=0)
        return abs(end["u"] - start["u"]).max() / abs(start["u"]).max()

    assert drift(128) < min(0.02, drift(64) / 2)


def test_disturbed_jets_roll_up_and_conserve_what_they_should(simulate, reference):
    fields = simulate(64, 3, 1000).fields()
    before, after = reference.budgets(reference.start(64, 3)), reference.budgets(fields)
    assert abs(fields["v"]).max() > 0.1
    assert after["mass"] == pytest.approx(before["mass"], rel=1e-13)
    assert after["water"] == pytest.approx(before["water"], rel=1e-12)
    assert 0.9 < after["energy"] / before["energy"] < 1
    assert min(fields[name].min() for name in ("vapour", "cloud", "rain")) >= 0


def test_the_command_draws_a_picture(project, tmp_path):
    options = ("--size", 16, "--until", 1, "--picture", tmp_path / "end.png")
    assert "6 steps" in run(sys.executable, "-m", "shallow_water", *options, cwd=project).stdout
    assert (tmp_path / "end.png").read_bytes().startswith(b"\x89PNG")


def build_drivers(project, *options):
    ask = run(sys.executable, "-m", "shallow_water.aot", "--cmakedir", cwd=project)
    build, package = project / f"build_{len(options)}", f"-Dshallow_water_DIR={ask.stdout.strip()}"
    run("cmake", "-S", project / "hosts", "-B", build, "-GNinja", package, *options)
    run("cmake", "--build", build)
    return build


def read(file):
    return np.fromfile(file).reshape(4 + 2 * LAYERS, -1, SIZE + 4)[:, 2:-2, 2:-2]


def stacked(model):
    return np.concatenate([field.reshape(-1, SIZE, SIZE) for field in model.fields().values()])


@pytest.mark.parametrize("driver", ["driver_cpp", "driver_fortran"])
def test_a_driver_gives_the_same_bits_as_python(project, simulate, driver, tmp_path):
    run(build_drivers(project) / driver, SIZE, LAYERS, STEPS, tmp_path / "end")
    assert read(tmp_path / "end").tobytes() == stacked(simulate()).tobytes()


@pytest.mark.gpu
def test_a_cuda_host_gives_the_same_bits_as_cupy(project, simulate, tmp_path):
    driver = build_drivers(project, "-DWITH_CUDA=ON", "-DWITH_FORTRAN=OFF") / "driver_cuda"
    run(driver, SIZE, LAYERS, STEPS, tmp_path / "end")
    expected = stacked(simulate(xp=importlib.import_module("cupy")))
    assert read(tmp_path / "end").tobytes() == expected.tobytes()


@pytest.mark.full
def test_two_mpi_ranks_give_the_same_bits_as_python(project, simulate, tmp_path):
    driver = build_drivers(project, "-DWITH_MPI=ON") / "driver_mpi"
    open_mpi = {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_rmaps_base_oversubscribe": "1"}
    if os.geteuid() == 0:
        open_mpi |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    run("mpiexec", "-n", 2, driver, SIZE, LAYERS, STEPS, tmp_path / "end", env=open_mpi)
    bands = [read(tmp_path / f"end.{rank}") for rank in range(2)]
    assert np.concatenate(bands, axis=1).tobytes() == stacked(simulate()).tobytes()
