"""Each set of externals is a build of its own, which a stencil factory can look up."""

from types import SimpleNamespace

import numpy as np
import pytest
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import I


@pytest.fixture(scope="module")
def look_up(model):
    return model.shims().gt4py_stencil


@pytest.mark.parametrize("scale", [1.0, 0.75])
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("limited", [True, False])
def test_a_factory_finds_each_variant(look_up, shims, sources, limited, order, scale, target):
    shim = look_up(sources.flux, {"limited": limited, "order": order, "unread": object()})
    assert shim is getattr(shims, f"flux_limited_{limited}_order_{order}".lower())
    q, out = np.linspace(0, 1, 8).reshape(2, 2, 2), np.zeros((2, 2, 2))
    target.call(shim, q, out, scale)
    np.testing.assert_array_equal(out, np.minimum(scale * (2 * q) ** order, 1 if limited else 9))


@pytest.mark.parametrize("i_start", [I[0] + 1, I[0] - 32767], ids=["on the edge", "inside"])
def test_externals_that_are_no_plain_numbers(look_up, sources, i_start, target):
    settings = SimpleNamespace(shift=np.float32(0.5))
    externals = {"i_start": i_start, "shape": sources.squared, "settings": settings}
    got = np.arange(24.0).reshape(4, 3, 2)
    expected = got.copy()
    gtscript.stencil("numpy", sources.edge, externals=externals)(expected)
    target.call(look_up(sources.edge, externals), got)
    np.testing.assert_array_equal(got, expected)


def test_the_externals_of_the_decorator_keep_the_plain_name(look_up, shims):
    assert look_up("cartesian.calls:shifted", {"by": 1}) is shims.shifted
    assert look_up("cartesian.calls:shifted", {"by": 2.5}) is not shims.shifted
    assert len([name for name in shims.__all__ if name.startswith("shifted")]) == 2


@pytest.mark.parametrize(
    ("externals", "named"),
    [
        ({"limited": True, "order": 3}, "order = 3"),
        ({"limited": True, "order": 2.0}, "order = 2.0"),
        ({"limited": 1, "order": 2}, "limited = 1"),
        ({"order": 2}, "limited = <missing>"),
    ],
)
def test_an_external_that_was_not_built(look_up, sources, externals, named):
    with pytest.raises(LookupError) as raised:
        look_up(sources.flux, externals)
    assert f"cartesian.calls:flux was not built with {named}. " in str(raised.value)
    assert "limited = False, order = 1" in str(raised.value)


def test_a_stencil_that_was_not_built(look_up, sources):
    with pytest.raises(LookupError, match=r"cartesian\.calls:doubled was not built.*`stencils`"):
        look_up(sources.doubled)


def test_a_definition_that_differs_from_the_build(look_up, sources, monkeypatch):
    monkeypatch.setattr(sources, "doubled", sources.squared)
    with pytest.raises(LookupError, match=r"cartesian\.calls:flux is not what was built"):
        look_up(sources.flux, {"limited": True, "order": 1})


def test_a_compiled_stencil_stands_for_its_definition(look_up, shims, sources):
    assert look_up(sources.smooth) is shims.smooth
