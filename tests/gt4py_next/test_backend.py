"""A model that takes a backend runs unchanged, and `gt-aot record` lists what it needs."""

import sys
import tarfile

import gt4py.next as gtx
import numpy as np
import pytest
import tomllib

from gt_aot import settings
from gt_aot.stencil import Connectivity
from tests.gt4py_next.conftest import SOURCES
from tests.support import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:gt4py")


def test_static_arguments_with_and_without_a_variant(runner, grid, field):
    a, floor, out = runner.placed(tuple(field({grid.X: 3, grid.K: 4}) for _ in range(3)))
    program = grid.limit.with_backend(runner.backend).with_compilation_options(enable_jit=False)
    program.compile(offset_provider={}, limited=[True, False], order=[2])
    for limited in (True, False):
        program(a, floor, limited, 2, out)
        base = np.maximum(a.asnumpy(), floor.asnumpy() * limited)
        np.testing.assert_array_equal(out.asnumpy(), base**2)


def test_operators_and_tables(runner, grid, mesh, field, tables):
    a = runner.placed(field({grid.X: 3, grid.K: 4}))
    expected = a.asnumpy() * [1, 2, 2, 1]
    grid.twice.with_backend(runner.backend)(a, out=a, domain={grid.X: 3, grid.K: (1, 3)})
    np.testing.assert_array_equal(a.asnumpy(), expected)

    cells, provider = runner.placed((field({mesh.Cell: 4}), tables(4, 6)))
    out = gtx.zeros({mesh.Edge: 6}, allocator=runner.backend)
    mesh.sum_cells.with_backend(runner.backend)(cells, out, offset_provider=provider)
    np.testing.assert_array_equal(out.asnumpy(), cells.asnumpy()[provider["E2C"].asnumpy()].sum(1))


def test_it_never_compiles(runner, grid, field):
    a = runner.placed(field({grid.X: 3, grid.K: 4}))
    with pytest.raises(RuntimeError, match=r"nextmodel.grid:_above was not built.*gt-aot record"):
        grid._above.with_backend(runner.backend)(a, out=a)


def test_an_unknown_device(model):
    with pytest.raises(ValueError, match='device must be "cpu" or "cuda", got \'gpu\''):
        model.shims().gt4py_backend("gpu")


def test_it_knows_a_program_by_its_meaning(model, tmp_path):
    """Another copy of the package stands for the version that is installed at run time."""
    source = SOURCES["grid.py"].replace("HALF = 0.5", "HALF = 0.25").replace("4.0 * a", "3.0 * a")
    source = source.replace("Columns = ", "# A comment.\nColumns = ")
    source = source.replace("gtx.Dims[K], float32", "gtx.Dims[X], float32")
    (tmp_path / "grid.py").write_text(source)
    code = f"""
        import nextmodel.aot
        nextmodel.__path__.insert(0, {str(tmp_path)!r})
        from nextmodel import grid
        for name in "limit", "solve", "share", "to_half_levels", "hyperdiffuse", "mix_types":
            try:
                getattr(grid, name).with_backend(nextmodel.aot.gt4py_backend()).compile({{}})
            except RuntimeError as error:
                print(str(error).partition(" is not the program that nextmodel was built")[0])
    """
    refused = model.python(code, env={"PYTHONHASHSEED": 7}).stdout.split()
    assert refused == [
        f"nextmodel.grid:{x}" for x in ("to_half_levels", "hyperdiffuse", "mix_types")
    ]


DRIVER = """
import sys
import gt4py.next as gtx, numpy as np
import grid, mesh
from grid import twice

backend = None
if sys.argv[1] == "prebuilt":
    from overlay.aot import gt4py_backend
    backend = gt4py_backend()

@gtx.program
def local(a: grid.Columns):
    twice(a, out=a)

a = gtx.as_field([grid.X, grid.K], np.ones((1, 3)))
if sys.argv[2] != "mesh":
    limit = grid.limit.with_backend(backend).with_static_params("limited", "order")
    limit(a, a, sys.argv[2] == "limited", 3, a)
    grid.substitute.with_backend(backend)(a, a, out=a)
    print(a.asnumpy().tolist())
else:
    entries = np.array([[0, 1]], np.int32)
    e2c = gtx.as_connectivity([mesh.Edge, mesh.E2CDim], mesh.Cell, entries, skip_value=-1)
    out = gtx.zeros({mesh.Edge: 1})
    cells = gtx.as_field([mesh.Cell], np.array([1.0, 2.0]))
    mesh.sum_cells.with_backend(backend)(cells, out, offset_provider={"E2C": e2c})
    print(out.asnumpy().tolist())
    local(a)
    sys.exit(3)
"""


@pytest.mark.slow
def test_an_overlay_is_built_from_what_several_runs_used(new_model, tmp_path):
    for name, text in {**SOURCES, "run.py": DRIVER}.items():
        (tmp_path / name).write_text(text)
    model = new_model({}, package="overlay")
    env = {"PYTHONPATH": f"{tmp_path}:{model.root}"}
    driver = (sys.executable, tmp_path / "run.py")
    runs = {
        case: model.command("record", "--", *driver, "python", case, env=env, check=False)
        for case in ("limited", "mesh", "plain")
    }
    assert [each.returncode for each in runs.values()] == [0, 3, 0], runs
    assert "__main__:local is left out" in runs["mesh"].stderr
    assert tomllib.loads((model.root / "gt-aot.recorded.toml").read_text()) == {
        "version": 2,
        "stencils": ["grid:limit", "grid:substitute", "mesh:sum_cells"],
        "connectivities": {"E2C": {"neighbors": 2, "skip-values": True}},
        "variants": {"grid:limit": {"limited": [False, True]}},
        "overrides": [{"match": "grid:substitute", "layout": ["X", "K"]}],
    }

    assert model.build(env=env)["stencils"] == 3
    for case in ("limited", "mesh"):
        assert run(*driver, "prebuilt", case, env=env, check=False).stdout == runs[case].stdout

    sdist = "from setuptools import build_meta; print(build_meta.build_sdist('dist'))"
    with tarfile.open(model.root / "dist" / model.python(sdist).stdout.split()[-1]) as archive:
        assert "overlay-1.0/gt-aot.recorded.toml" in archive.getnames()


def test_pyproject_wins_over_the_record(new_model):
    model = new_model({}, {"exclude": ["m:b"], "connectivities": {"E2C": {"neighbors": 4}}})
    (model.root / "gt-aot.recorded.toml").write_text(
        'stencils = ["m:a", "m:b"]\nvariants = { "m:b" = { on = [true] } }\n'
        "connectivities = { E2C = { neighbors = 2 }, C2E = { neighbors = 3 } }"
    )
    merged = settings.load(model.root / "pyproject.toml")
    assert merged.stencils == (model.package, "m:a")
    assert dict(merged.connectivities) == {"E2C": Connectivity(4), "C2E": Connectivity(3)}
    assert merged.variants == ()


def test_a_run_that_uses_no_program_writes_no_record(new_model):
    model = new_model({})
    done = model.command("record", "--", sys.executable, "-c", "pass")
    assert "the run used nothing of DaCe or GT4Py" in done.stderr
    assert not list(model.root.glob("*gt-aot*"))
    assert "cannot run no-such-tool" in model.command("record", "no-such-tool", check=False).stderr
