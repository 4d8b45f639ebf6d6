"""icon4py, unchanged, on a build of ours."""

import importlib
import os
import sys

import gt4py.next as gtx
import numpy as np
import pytest
from icon4py.model.common.grid import simple

from tests import targets
from tests.docs.pages import blocks
from tests.support import copy_example, run, toml

STENCILS = "icon4py.model.atmosphere.diffusion.stencils"
SMALL = ("calculate_nabla2_for_w", "calculate_nabla2_for_z", "update_theta_and_exner")
BORROWED_OPTIONS = """
def borrowed(program, target):
    solver = options("vertically_implicit_solver_at_corrector_step", target)
    assert solver["optimization_hooks"]
    return {**options("graupel_run", target), **solver}
"""


def overlay(folder, **settings):
    root = copy_example(__file__, folder / "overlay")
    lines = (f"{key} = {toml(value)}\n" for key, value in targets.settings(**settings).items())
    with (root / "pyproject.toml").open("a") as file:
        file.writelines(lines)
    return root


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    root = overlay(
        tmp_path_factory.mktemp("small"),
        stencils=[f"{STENCILS}.{name}" for name in SMALL],
        connectivities={"C2E2CO": {"neighbors": 4}, "E2C": {"neighbors": 2}},
    )
    (root / "gt-aot.recorded.toml").unlink()
    run(sys.executable, "-m", "gt_aot", "build", root)
    sys.path.insert(0, str(root))
    yield root
    sys.path.remove(str(root))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SMALL)
def test_a_program_matches_gt4py(small, target, name):
    program = getattr(importlib.import_module(f"{STENCILS}.{name}"), name)
    bounds = {"horizontal_start": 1, "horizontal_end": 17, "vertical_start": 0, "vertical_end": 9}
    results = []
    for backend in (None, importlib.import_module("icon_prebuilt.aot").gt4py_backend(target.name)):
        grid, generator = simple.simple_grid(allocator=backend), np.random.default_rng(0)
        declared = program.__gt_type__().definition.pos_or_kw_args
        fields = {
            key: gtx.as_field(
                kind.dims, generator.random([grid.size[x] for x in kind.dims]), allocator=backend
            )
            for key, kind in declared.items()
            if hasattr(kind, "dims")
        }
        scalars = {key: bounds.get(key, 0.4) for key in declared.keys() - fields.keys()}
        program.with_backend(backend)(**fields, **scalars, offset_provider=grid.connectivities)
        results.append(np.hstack([each.asnumpy().ravel() for each in fields.values()]))
    np.testing.assert_array_equal(*results)


def test_another_precision_is_refused(small):
    code = f"""
from icon_prebuilt.aot import gt4py_backend
from {STENCILS}.calculate_nabla2_for_w import calculate_nabla2_for_w as program
program.with_backend(gt4py_backend()).compile(offset_provider={{}})
"""
    done = run(sys.executable, "-c", code, cwd=small, env={"FLOAT_PRECISION": "mixed"}, check=False)
    assert "calculate_nabla2_for_w is not the program that icon_prebuilt was built" in done.stderr


def test_fortran_calls_a_stencil_with_no_python(small, tmp_path):
    package = run(sys.executable, "-m", "icon_prebuilt.aot", "--cmakedir", cwd=small).stdout.strip()
    run("cmake", "-S", small / "hosts", "-B", tmp_path, "-GNinja", f"-Dicon_prebuilt_DIR={package}")
    run("cmake", "--build", tmp_path)
    w = np.outer([1, 2], np.arange(1, 7) ** 2)
    expected = sum(np.roll(w, step, 1) - w for step in (1, -1, 3))
    assert [*map(float, run(tmp_path / "nabla2").stdout.split())] == expected.ravel().tolist()
    assert "libpython" not in run("ldd", tmp_path / "nabla2").stdout


@pytest.mark.full
def test_the_models_own_options_reach_gt4pys_optimiser(tmp_path):
    name = SMALL[0]
    settings = {"stencils": [f"{STENCILS}.{name}"], "gt4py-options": "tuning:borrowed"}
    root = overlay(tmp_path, connectivities={"C2E2CO": {"neighbors": 4}}, **settings)
    (root / "gt-aot.recorded.toml").unlink()
    (root / "tuning.py").write_text(blocks("gt4py-backend.md", "python")[-1] + BORROWED_OPTIONS)
    shown = run(sys.executable, "-m", "gt_aot", "show", name, root).stdout
    assert "C2E2CO.origin[0] == 0" in shown  # which only GT4Py's SDFG asks for


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    root = overlay(tmp_path_factory.mktemp("whole"))
    run(sys.executable, "-m", "gt_aot", "build", root)
    return root


@pytest.mark.full
@pytest.mark.parametrize("mesh", [(), ("--side", 100)], ids=["simple_grid", "20000_cells"])
@pytest.mark.parametrize("component", ["diffusion", "graupel"])
def test_a_component_matches_the_jit_with_no_compiler(whole, target, component, mesh, tmp_path):
    driver = (sys.executable, "run.py", component, *mesh, "--save")
    jit = "dace-plain" if component == "graupel" else "dace"
    run(sys.executable, "-O", *driver[1:], tmp_path / "jit", "--backend", jit, cwd=whole)
    path = {"PATH": os.devnull} if target.name == "cpu" else {}
    run(*driver, tmp_path / "ours", "--device", target.name, cwd=whole, env=path)
    ours = np.load(tmp_path / "ours.npz")
    for name, expected in np.load(tmp_path / "jit.npz").items():
        assert np.isfinite(expected).all() and expected.any(), name
        assert abs(ours[name] - expected).max() <= 1e-12 * abs(expected).max(), name


@pytest.mark.full
@pytest.mark.gpu
@pytest.mark.parametrize("component", ["diffusion", "graupel", "muphys"])
def test_a_gpu_gives_the_bits_of_the_cpu(whole, component, tmp_path):
    for device in ("cpu", "cuda"):
        options = ("--side", 20, "--device", device, "--save", tmp_path / device)
        run(sys.executable, "-O", "run.py", component, *options, cwd=whole)
    on_gpu = np.load(tmp_path / "cuda.npz")
    for name, expected in np.load(tmp_path / "cpu.npz").items():
        assert np.isfinite(expected).all() and on_gpu[name].tobytes() == expected.tobytes(), name
