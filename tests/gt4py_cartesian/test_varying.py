"""One build serves other real externals, other edges of a tile, and any end of an interval."""

import itertools

import numpy as np
import pytest
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import I

from tests.support import run

FAR = 32767


@pytest.fixture
def compare(model, target):
    def call(name, externals, *scalars, backend="numpy", exact=True):
        definition = getattr(model.load("varying"), name).builder._definition
        q = np.random.default_rng(0).uniform(0.1, 3, (9, 3, 5))
        ours, theirs, place = np.ones(q.shape), np.ones(q.shape), {"origin": (2, 0, 0)}
        place["domain"] = (5, 3, 5)
        shim = model.shims().gt4py_stencil(definition, externals)
        target.call(shim, q, ours, *scalars, **place)
        gtscript.stencil(backend, definition, externals=externals)(q, theirs, *scalars, **place)
        np.testing.assert_allclose(ours, theirs, rtol=0 if exact else 1e-15, atol=0)

    return call


def test_real_externals(model, compare):
    varying = model.load("varying")
    compare("tuned", varying.TUNING)
    compare("tuned", {**varying.TUNING, "dt": -1e-3, "config": varying.Config(np.float32(0.1))})
    compare("tuned", {**varying.TUNING, "dt": 1e-9, "power": 0.3}, exact=False)


def test_a_build_for_the_very_value_comes_first(model):
    find, definition, q = (
        model.shims().gt4py_stencil,
        model.load("varying")._decay,
        np.ones((1, 1, 1)),
    )
    assert find(definition, {"rate": 0.9}) is model.shims("varying").slow
    find(definition, {"rate": 0.5})(q)
    assert q.item() == 0.5


@pytest.mark.parametrize("west, east", list(itertools.product((0, FAR), repeat=2)))
def test_a_rank_without_an_edge(model, compare, west, east):
    edges = {**model.load("varying").EDGES, "i_start": I[0] - west, "i_end": I[-1] + east}
    compare("at_edges", edges)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("tuned", "cutoff", 2.0),
        ("tuned", "dt", 1),
        ("tuned", "dt", np.float32(0.5)),
        ("at_edges", "i_start", I[0] + 1),
        ("at_edges", "i_start", I[-1] + FAR),
        ("at_edges", "inner", I[0] - FAR),
    ],
)
def test_what_would_be_other_code_is_refused(model, name, key, value):
    varying = model.load("varying")
    with pytest.raises(LookupError, match=f"was not built with {key} = "):
        externals = {**varying.TUNING, **varying.EDGES, key: value}
        model.shims().gt4py_stencil(f"cartesian.varying:{name}", externals)


def test_a_host_gets_the_values_of_the_build(model, tmp_path):
    (tmp_path / "host.cpp").write_text(
        "#include <cartesian/stencils.hpp>\n#include <cstdio>\nint main() { double q = 5, out;\n"
        "cartesian::varying::tuned(gt_aot::view(&q, {1, 1, 1}), gt_aot::view(&out, {1, 1, 1}),"
        ' 1, 1, 1); printf("%g", out); }'
    )
    lib, include = model.prefix / "lib", model.prefix / "include"
    linking = (f"-I{include}", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lcartesian_stencils")
    run("c++", "-std=c++17", tmp_path / "host.cpp", *linking, "-o", tmp_path / "host")
    assert float(run(tmp_path / "host").stdout) == 5 / 1.25 * -0.5 + 25 + 0.5 + 1


@pytest.mark.filterwarnings("ignore:.*experimental")
@pytest.mark.parametrize(("top", "bottom"), [(0, 1), (2, 4), (3, 2), (5, 5)])
def test_scalars_end_intervals(compare, top, bottom):
    compare("between", {}, top, np.int32(bottom), backend="debug")


@pytest.mark.parametrize(("top", "expected"), [(-1, "at least 0"), (4, "at most nk")])
def test_an_end_outside_the_domain_is_refused(model, top, expected):
    q = np.zeros((1, 1, 3))
    with pytest.raises(ValueError, match=f"`top`, which ends an interval, to be {expected}"):
        model.shims("varying").between(q, q.copy(), top, 1)
