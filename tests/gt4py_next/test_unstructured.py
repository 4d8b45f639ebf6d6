"""One build serves every mesh, and tables are arguments like any other."""

import re

import gt4py.next as gtx
import numpy as np
import pytest

from tests.support import REPOSITORY, run

i32 = np.int32
CELLS = [10.0, 20.0, 30.0]


@pytest.fixture
def total(model, target):
    def total(**offset_provider):
        out = target.xp.zeros(1)
        sum_cells = model.shims("mesh").sum_cells
        sum_cells(target.xp.asarray(CELLS), out, offset_provider=offset_provider)
        return float(out[0])

    return total


@pytest.mark.parametrize("on_host", [True, False])
def test_a_table_is_read_on_every_call(total, target, on_host):
    xp = np if on_host else target.xp
    sums = [total(E2C=xp.asarray([row], i32)) for row in ([0, 1], [1, 2], [0, 2])]
    table = xp.asarray([[0, 1]], i32)
    for entry in (1, 2):
        table[0, 0] = entry
        sums.append(total(E2C=table))
    assert sums == [30, 50, 40, 40, 50]


def test_tables_that_the_program_does_not_use_are_ignored(total):
    assert total(C2E=object(), Koff="K", E2C=np.array([[0, 1]], i32), V2E=np.zeros(3)) == 30


def test_a_table_that_is_not_what_was_built(total, mesh):
    def connectivity(row, dims=(mesh.Edge, mesh.E2CDim), dtype=i32, **options):
        return gtx.as_connectivity(dims, mesh.Cell, np.array([row], dtype), **options)

    with pytest.raises(ValueError, match=r"table 'E2C'.* must have 2 elements"):
        total(E2C=connectivity([0, 1, 2]))
    with pytest.raises(TypeError, match="table 'E2C' must have dtype int32, got int64"):
        total(E2C=connectivity([0, 1], dtype=np.int64))
    with pytest.raises(TypeError, match="table 'E2C' must have Edge as dimension 0, got Cell"):
        total(E2C=connectivity([0, 1], (mesh.Cell, mesh.E2CDim)))
    with pytest.raises(ValueError, match=r"table 'E2C' has skip values.*skip-values = true"):
        total(E2C=connectivity([0, -1], skip_value=-1))
    with pytest.raises(TypeError, match="'offset_provider' must map 'E2C'"):
        total()


def test_entries_are_checked_on_request(model, target):
    code = f"""
        import {target.xp.__name__} as xp
        from nextmodel.aot.mesh import sum_cells
        table = xp.asarray([[0, 1], [2, 3]], "int32")
        sum_cells(xp.ones(3), xp.zeros(2), offset_provider={{"E2C": table}})
    """
    done = model.python(code, env={"GT_AOT_CHECK": "tables"}, check=False)
    assert "ValueError: nextmodel.mesh.sum_cells: table 'E2C' holds 3 in row 1" in done.stderr


@pytest.mark.parametrize(("cells", "edges"), [(4, 9), (700, 300)])
def test_each_mesh_matches_embedded(runner, mesh, field, tables, cells, edges):
    def on_cells():
        return field({mesh.Cell: cells})

    provider = {"offset_provider": tables(cells, edges)}
    weights, on_edges = field({mesh.Cell: cells, mesh.C2EDim: 3}), field({mesh.Edge: edges})
    bounds = (i32(1), i32(cells - 1))
    runner.matches_embedded(mesh, "divergence", on_edges, weights, on_cells(), *bounds, **provider)
    runner.matches_embedded(mesh, "diffuse", on_cells(), weights, on_cells(), *bounds, **provider)
    runner.matches_embedded(mesh, "spread", on_edges, weights, (on_cells(), on_cells()), **provider)


def test_a_gather_of_gathers(runner, mesh, field, tables):
    cells, edges = {mesh.Cell: 7}, {mesh.Edge: 11}
    spans = (cells, edges, edges, {**cells, mesh.C2EDim: 3}, cells)
    runner.matches_embedded(mesh, "laplacian", *map(field, spans), offset_provider=tables(7, 11))


@pytest.mark.parametrize("east", [(0, 700), (0, 600), (3, 650)])
@pytest.mark.parametrize("north", [(0, 700), (5, 640)])
def test_temporaries_that_gather_alike_keep_their_own_ranges(
    runner, mesh, field, tables, east, north
):
    provider = tables(700, 300)
    e2c = provider["E2C"].ndarray
    e2c[...] = e2c.clip(5, 599)
    edges, out = field({mesh.Edge: 300}), runner.placed(field({mesh.Edge: 300}))
    weights = [field({mesh.Cell: each, mesh.C2EDim: 3}) for each in (east, north)]
    given = runner.placed((edges, *weights))
    runner.shim(mesh, "jumps")(*given, out, offset_provider=runner.placed(provider))

    def divergence(flux, weights):
        own, c2e = weights.restrict(gtx.domain({mesh.Cell: (5, 600)})), provider["C2E"].ndarray
        terms = np.where(c2e[5:600] < 0, 0, flux[c2e[5:600]] * own.ndarray)
        return terms.sum(1)[e2c - 5]

    u, v = (divergence(edges.ndarray, each) for each in weights)
    w = divergence(edges.ndarray * v.sum(1), weights[0])
    expected = (u[:, 1] - u[:, 0]) * v.sum(1) + w.sum(1)
    np.testing.assert_allclose(out.asnumpy(), expected, rtol=1e-12, atol=1e-12)


def test_temporaries_that_gather_alike_share_a_nest(model):
    assert "temporaries_Cell_start" in model.command("show", "nextmodel.mesh:jumps").stdout


@pytest.mark.parametrize("skip", [-1, -7, -(2**31)])
@pytest.mark.parametrize("name", ["divergence", "divergence_through_dace"])
def test_any_negative_entry_is_skipped(runner, mesh, field, name, skip):
    flux, weights = field({mesh.Edge: (2, 6)}), field({mesh.Cell: 40, mesh.C2EDim: 3})
    out, c2e = runner.placed(field({mesh.Cell: 40})), np.tile(i32([5, skip, 2]), (40, 1))
    given = runner.placed((flux, weights))
    runner.shim(mesh, name)(*given, out, 0, 40, offset_provider={"C2E": c2e})
    expected = weights.ndarray[:, 0] * flux.ndarray[3] + weights.ndarray[:, 2] * flux.ndarray[0]
    np.testing.assert_array_equal(out.asnumpy(), expected)


@pytest.mark.slow
def test_each_target_decides_for_itself_what_to_store(model):
    both, alone = (
        model.command("show", "nextmodel.mesh:laplacian", env={"GT_AOT_TARGETS": each}).stdout
        for each in ("cpu,cuda", "cpu")
    )
    cpu, cuda = both.partition("cpu code:")[2].split("cuda code:")
    assert re.search("temporary .* remains", cpu) and "remains" not in cuda
    assert cpu.strip() == alone.partition("cpu code:")[2].strip()


def test_a_skip_value_that_where_masks(model, target):
    c2e, out = np.array([[0, 1, 2], [2, 0, -1]], i32), np.zeros(2)
    arguments = (np.array(CELLS), c2e[:, 2] >= 0, out)
    target.call(model.shims("mesh").last_edge, *arguments, offset_provider={"C2E": c2e})
    assert out.tolist() == [30, 10]


def test_a_build_with_skip_values_serves_a_table_without(runner, mesh, field):
    c2e = gtx.as_connectivity([mesh.Cell, mesh.C2EDim], mesh.Edge, np.array([[7, 5, 6]], i32))
    weights, out = field({mesh.Cell: 1, mesh.C2EDim: 3}), field({mesh.Cell: 1})
    arguments = (field({mesh.Edge: (5, 8)}), weights, out, i32(0), i32(1))
    runner.matches_embedded(mesh, "divergence", *arguments, offset_provider={"C2E": c2e})


def test_rows_that_no_output_needs_may_hold_anything(model, target):
    e2c = np.array([[0, 1], [2**30, -(2**30)]], i32)
    provider = {"E2C": e2c, "C2E": np.array([[0, -1, -1]], i32)}
    cells, out = np.array([1.0, 2.0]), np.zeros(1)
    diffuse = model.shims("mesh").diffuse
    target.call(diffuse, cells, np.ones((1, 3)), out, 0, 1, offset_provider=provider)
    assert out[0] == pytest.approx(1 + np.exp(2) - np.exp(1))


@pytest.mark.parametrize(
    ("rows", "weights", "words"),
    [(3, (4, 3), "table 'C2E'"), (4, (3, 3), "'weights'"), (4, (4, 2), "'weights'")],
)
def test_the_domain_is_checked_against_tables_and_sparse_fields(
    model, target, rows, weights, words
):
    arguments = (np.ones(1), np.ones(weights), np.zeros(4), 0, 4)
    provider = {"C2E": np.zeros((rows, 3), i32)}
    with pytest.raises(ValueError, match=f"{words} has shape .* too small"):
        target.call(model.shims("mesh").divergence, *arguments, offset_provider=provider)


@pytest.mark.parametrize(
    ("compiler", "source"), [("cc", "mesh.c"), ("c++", "mesh.cpp"), ("gfortran", "mesh.f90")]
)
def test_a_host_passes_its_own_tables(model, tmp_path, compiler, source):
    prefix = model.prefix
    module = [prefix / "share/nextmodel/nextmodel.f90"] * (compiler == "gfortran")
    sources = (*module, REPOSITORY / "tests/gt4py_next/programs" / source)
    linking = (f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lnextmodel_stencils")
    run(compiler, f"-I{prefix}/include", *sources, *linking, "-o", "host", cwd=tmp_path)
    first, second, message = run(tmp_path / "host").stdout.split(maxsplit=2)
    assert (float(first), float(second)) == (10 + 2 * 20 + 3 * 30, 4 * 30 + 5 * 10)
    assert "too small" in message
