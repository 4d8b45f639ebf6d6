"""What the GTScript frontend relies on in GT4Py."""

# GT4Py reads the sample's annotations as objects, so this module does not postpone them.
from typing import Any
from unittest import mock

from gt4py.cartesian import gtscript, loader
from gt4py.cartesian.gtscript import FORWARD, PARALLEL, computation, horizontal, interval, region

from gt_aot.frontends import gt4py_cartesian as frontend
from gt_aot.frontends.gt4py_cartesian.analysis import analyse
from gt_aot.frontends.gt4py_cartesian.definition import Definition
from gt_aot.ir.nodes import walk
from gt_aot.runtime.python import gtscript_probes
from gt_aot.runtime.python.versions import Probes, expect
from gt_aot.stencil import Options, Stencil

Real: Any = gtscript.Field[float]


def _sample(a: Real, out: Real, rate: float):  # type: ignore[no-untyped-def]
    with computation(PARALLEL), interval(...):
        slope = a[1, 0, 0] - a[0, -2, 0]
    with computation(FORWARD), interval(1, None):
        out = out[0, 0, -1] + rate * slope[1, 0, 0]


def _with_externals(out: Real):  # type: ignore[no-untyped-def]
    from __externals__ import edge, rate  # type: ignore[import-not-found]

    with computation(PARALLEL), interval(...), horizontal(region[edge + 1, :]):
        out = -rate * out


def _decorators_use_the_loader() -> None:
    with mock.patch.object(loader, "gtscript_loader") as load:
        gtscript.stencil(backend="numpy", definition=_sample)
    expect(load.call_count, 1)
    expect(sorted(load.call_args.kwargs), ["backend", "build_options", "dtypes", "externals"])


def _halos_are_as_known() -> None:
    function: Any = _sample
    analysis = analyse(Definition.of(function))
    expect([analysis.halo("a", axis) for axis in "IJ"], [(0, 2), (2, 0)])


def _trees_are_readable() -> None:
    function: Any = _sample
    stencil = Stencil(__name__, "sample", "gt4py_cartesian", Definition.of(function), __file__, 1)
    signature = frontend.parse(stencil, Options(), {}).signature
    expect([each.name for each in signature.parameters], ["a", "out", "rate"])


def _markers_reach_the_tree() -> None:
    function: Any = _with_externals
    definition = Definition.of(function, {"edge": gtscript.I[0], "rate": 0.5})
    stencil = Stencil(__name__, "sample", "gt4py_cartesian", definition, __file__, 1)
    body = frontend.parse(stencil, Options(), {}).functions["cpu"].body
    read = {x.name for each in walk(body) for value in each.expressions for x in value.variables}
    expect(sorted(x for x in read if "external" in x), ["external_edge", "external_rate"])


PROBES: Probes = {
    **gtscript_probes.PROBES,
    "`gtscript.stencil` compiles through `gtscript_loader`": _decorators_use_the_loader,
    "its analysis gives a stencil's halos": _halos_are_as_known,
    "its parser keeps the markers of externals": _markers_reach_the_tree,
    "a stencil has the tree that we read": _trees_are_readable,
}
