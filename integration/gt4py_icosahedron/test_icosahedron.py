import importlib
import sys

import gt4py.next as gtx
import numpy as np
import pytest

from tests import targets
from tests.support import copy_example, run

LEVELS, STEPS = 4, 5


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the example, built in place once, for every mesh."""
    root = copy_example(__file__, tmp_path_factory.mktemp("example") / "project")
    chosen = targets.settings().items()
    env = {f"GT_AOT_{key.upper().replace('-', '_')}": ",".join(value) for key, value in chosen}
    run(sys.executable, "-m", "gt_aot", "build", root, env=env)
    sys.path.insert(0, str(root))
    yield root
    sys.path.remove(str(root))


@pytest.fixture(scope="module")
def simulate(project):
    def simulate(splits, steps, **options):
        model = importlib.import_module("icosahedron.model").Model(splits, LEVELS, **options)
        for _ in range(steps):
            model.step()
        return model

    return simulate


@pytest.mark.filterwarnings("ignore:Field View Program")
@pytest.mark.parametrize("splits", [1, 3])
def test_it_matches_gt4py(simulate, target, splits):
    start, s = simulate(splits, 0), importlib.import_module("icosahedron.stencils")
    q, flow = gtx.as_field([s.Cell, s.Level], start.q), gtx.as_field([s.Edge, s.Level], start.flow)
    weights = gtx.as_field([s.Cell, s.C2EDim], start.weights)
    tables = {
        each.value: gtx.as_connectivity(
            each.target, each.source, start.tables[each.value], skip_value=skip
        )
        for each, skip in ((s.E2C, None), (s.C2E, None), (s.V2C, -1))
    }
    for _ in range(STEPS):
        s.advect(q, flow, weights, start.dt, *q.shape, offset_provider=tables)
        s.mix(q, gtx.as_field([s.Level], start.rates), start.dt, *q.shape)
    peaks = gtx.zeros({s.Vertex: len(start.mesh.vertices), s.Level: LEVELS})
    s.peaks(q, peaks, offset_provider=tables)

    model = simulate(splits, STEPS, xp=target.xp)
    np.testing.assert_array_equal(target.to_host(model.q), q.asnumpy())
    np.testing.assert_array_equal(target.to_host(model.peaks()), peaks.asnumpy())


def test_the_blob_moves_east_and_keeps_its_mass(simulate):
    start, end = simulate(4, 0), simulate(4, 80)
    mass = end.mesh.areas[:, None] * end.q
    x, y, _ = mass.sum(1) @ end.mesh.centres
    assert end.mesh.areas.sum() == pytest.approx(4 * np.pi)
    assert mass.sum() == pytest.approx((start.mesh.areas @ start.q).sum(), rel=1e-13)
    assert end.q.min() >= 0
    assert np.arctan2(y, x) == pytest.approx(0.95, abs=0.05)


def test_fortran_gives_the_same_bits_at_two_resolutions(project, simulate, tmp_path):
    package = run(sys.executable, "-m", "icosahedron.aot", "--cmakedir", cwd=project).stdout.strip()
    run("cmake", "-S", project / "hosts", "-B", tmp_path, "-GNinja", f"-Dicosahedron_DIR={package}")
    run("cmake", "--build", tmp_path)
    for splits in (1, 3):
        simulate(splits, 0).save(tmp_path / "start")
        run(tmp_path / "driver", tmp_path / "start", STEPS, tmp_path / "end")
        assert (tmp_path / "end").read_bytes() == simulate(splits, STEPS).q.tobytes(order="F")
