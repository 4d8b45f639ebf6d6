"""Programs of many switches or outputs, whose guards must not outgrow them."""

import gt4py.next as gtx
import numpy as np
import pytest

from benchmarks.builds import growing_stencils as kinds
from gt_aot import lowering
from tests import targets
from tests.gt4py_next.conftest import Runner

SWITCHES = 12


def coupled_switches(count):
    """A tendency reaches the result only if its switch is off, and a later one is on."""
    steps = "    if on{n}:\n        t = t + u\n    else:\n        u = u + t * d{n}"
    plain = kinds.listed("    if on{n}:\n        t = t + d{n}", count, "\n")
    source = kinds.switches(count)
    assert plain in source
    return source.replace(plain, "    u = d0\n" + kinds.listed(steps, count, "\n"))


def guard_size(kind, count, folder):
    lowered = lowering.lower(kinds.load(kind, count, folder), kinds.OPTIONS)
    return kinds.code_sizes(lowered)["guards"]


@pytest.mark.parametrize("kind", [kinds.switches, kinds.outputs])
def test_guards_grow_as_the_program_does(kind, tmp_path):
    assert guard_size(kind, 52, tmp_path) < 5 * guard_size(kind, 13, tmp_path)


def test_switches_that_depend_on_each_other_cost_a_guard_for_each_pair(tmp_path):
    usual, large = (guard_size(coupled_switches, count, tmp_path) for count in (7, 14))
    assert large < 4 * usual


@pytest.fixture(scope="module")
def switched(new_model):
    settings = targets.settings(
        stencils=["switched.sums:stencil"], connectivities={"E2C": {"neighbors": 2}}
    )
    built = new_model({"sums.py": kinds.switches(SWITCHES)}, settings, package="switched")
    built.build()
    return built


def test_many_switches_match_embedded(switched, target, field):
    sums = switched.load("sums")
    entries = np.arange(80, dtype=np.int32).reshape(40, 2) % 9
    provider = {"E2C": gtx.as_connectivity([sums.Edge, sums.E2CDim], sums.Cell, entries)}
    given = [field({sums.Cell: 9, sums.K: 3})]
    for n in range(SWITCHES):
        is_on = n % 3 > 0
        given += [field({sums.Cell: 9 if is_on else 4, sums.K: 3}), is_on]
    given.append(field({sums.Edge: 40, sums.K: 3}))
    Runner(switched, target).matches_embedded(sums, "stencil", *given, offset_provider=provider)


@pytest.mark.parametrize("short", [0, 5, SWITCHES - 1])
def test_a_field_must_cover_the_table_only_if_its_switch_is_on(switched, target, short):
    code = f"""
        import {target.xp.__name__} as xp
        from switched.aot.sums import stencil
        provider = {{"E2C": xp.asarray([[0, 1], [2, 8]], "int32")}}
        for is_on in (False, True):
            pairs = [(xp.ones((9, 3), order="F"), True)] * {SWITCHES}
            pairs[{short}] = (xp.ones((4, 3), order="F"), is_on)
            t, out = xp.ones((9, 3), order="F"), xp.zeros((2, 3), order="F")
            stencil(t, *sum(pairs, ()), out, offset_provider=provider)
            print("accepted", is_on)
    """
    done = switched.python(code, env={"GT_AOT_CHECK": "tables"}, check=False)
    assert done.stdout.split() == ["accepted", "False"]
    assert "holds 8 in row 1, but its entries must lie in 0 to 3" in done.stderr
