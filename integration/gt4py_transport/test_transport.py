import importlib
import sys

import numpy as np
import pytest
from gt4py.cartesian import config, gtscript

from tests.support import copy_example, run
from tests.targets import has_gpu


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the example, built in place. With a GPU at hand, for that too."""
    root = copy_example(__file__, tmp_path_factory.mktemp("example") / "project")
    targets = {"GT_AOT_TARGETS": "cpu,cuda" if has_gpu() else "cpu"}
    run(sys.executable, "-m", "gt_aot", "build", root, env=targets)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root)
        patch.setitem(config.cache_settings, "root_path", str(root))
        yield root


@pytest.fixture(scope="module")
def simulate(project):
    def simulate(domain, steps=20, **options):
        model = importlib.import_module("transport.model").Model(domain, **options)
        for _ in range(steps):
            model.step()
        return model

    return simulate


def in_numpy(name, externals):
    source = getattr(importlib.import_module("transport.stencils"), name)
    return gtscript.stencil("numpy", source, externals=externals) if externals else source


@pytest.mark.filterwarnings("ignore:The layout of the field")
@pytest.mark.parametrize(("domain", "limited"), [((12, 10, 5), True), ((7, 33, 3), False)])
def test_it_gives_the_same_bits_as_the_numpy_backend(simulate, domain, limited, target):
    got = simulate(domain, limited=limited, xp=target.xp)
    expected = simulate(domain, limited=limited, factory=in_numpy)
    np.testing.assert_array_equal(target.to_host(got.tracer), expected.tracer)
    np.testing.assert_array_equal(target.to_host(got.burden()), expected.burden())


def test_mass_is_conserved_and_only_the_limiter_keeps_the_tracer_positive(simulate):
    start, limited = simulate((24, 24, 4), steps=0), simulate((24, 24, 4))
    assert limited.burden().sum() == pytest.approx(start.burden().sum(), rel=1e-13)
    assert limited.tracer.min() > -1e-15
    assert simulate((24, 24, 4), limited=False).tracer.min() < -1e-3


def test_the_fortran_driver_gives_the_same_bits_as_python(project, simulate):
    ask = run(sys.executable, "-m", "transport.aot", "--cmakedir", cwd=project)
    build, package = project / "build", f"-Dtransport_DIR={ask.stdout.strip()}"
    run("cmake", "-S", project / "hosts", "-B", build, "-GNinja", package)
    run("cmake", "--build", build)
    printed = np.array(run(build / "driver").stdout.split(), float)
    np.testing.assert_array_equal(printed, simulate((12, 10, 5)).burden().ravel(order="F"))


@pytest.mark.parametrize("limited", [True, False])
def test_the_step_is_one_native_call(project, simulate, limited, target):
    """It was traced with the limiter, on another domain."""
    code = f"""
import transport.aot, {target.xp.__name__} as xp
transport.aot.activate()
from transport.model import Model
model = Model((9, 7, 4), limited={limited}, xp=xp)
for _ in range(20):
    model.step()
print("_gt_aot_step" in vars(Model.step), *model.tracer.ravel().tolist())
"""
    is_native, *values = run(
        sys.executable, "-Werror::RuntimeWarning", "-c", code, cwd=project
    ).stdout.split()
    expected = simulate((9, 7, 4), limited=limited).tracer.ravel()
    assert (is_native, [*map(float, values)]) == ("True", expected.tolist())


@pytest.mark.full
def test_two_ranks_of_fortran_give_the_bits_of_one_of_python(project, simulate):
    ask = run(sys.executable, "-m", "transport.aot", "--cmakedir", cwd=project)
    build, package = project / "with_mpi", f"-Dtransport_DIR={ask.stdout.strip()}"
    run("cmake", "-S", project / "hosts", "-B", build, "-GNinja", package, "-DWITH_MPI=ON")
    run("cmake", "--build", build)
    run(sys.executable, "save_ranks.py", 2, cwd=project)
    launcher = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader")
    printed = np.array(run(*launcher, "-n", 2, build / "ranks", cwd=project).stdout.split(), float)
    np.testing.assert_array_equal(printed, simulate((12, 10, 5)).tracer.ravel(order="F"))
