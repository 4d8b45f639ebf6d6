"""Reads that a `where` masks, and the corners of GT4Py's language."""

import re

import gt4py.next as gtx
import numpy as np
import pytest


@pytest.fixture
def corners(model):
    return model.load("corners")


@pytest.fixture
def call(corners, runner):
    """Takes lists for fields along one dimension. Gives `out`."""

    def run(name, *arguments, out, **keywords):
        placed, out = runner.placed(arguments), runner.placed(out)
        runner.shim(corners, name)(*placed, out=out, **keywords)
        return out.asnumpy().tolist()

    return run


def along(dimension, values, dtype=float):
    return gtx.as_field([dimension], np.array(values, dtype))


@pytest.mark.parametrize(
    ("name", "expected"), [("masked_read", [1, 2, 3, 3]), ("masked_before_a_scan", [1, 3, 6, 9])]
)
def test_a_mask_may_discard_a_read_outside_a_field(corners, call, name, expected):
    a, k = along(corners.K, range(4)), along(corners.K, range(4), np.int32)
    assert call(name, a, k, 3, out=along(corners.K, [0] * 4)) == expected


@pytest.mark.parametrize("name", ["masked_read", "masked_before_a_scan"])
def test_a_mask_that_picks_such_a_read_is_an_error(corners, runner, name):
    given = (along(corners.K, range(4)), along(corners.K, range(4), np.int32), 4)
    out = runner.placed(along(corners.K, [0] * 4))
    with pytest.raises(ValueError, match=f"{name}.*`where` picks a value from outside.*'a'"):
        runner.shim(corners, name)(*runner.placed(given), out=out)
    assert not out.asnumpy().any()


def test_a_masked_read_that_lies_inside(corners, call):
    a, k = along(corners.K, range(5)), along(corners.K, range(4), np.int32)
    assert call("masked_read", a, k, 4, out=along(corners.K, [0] * 4)) == [1, 2, 3, 4]


@pytest.fixture
def provider(corners, mesh):
    def table(source, entries, skip_value=None):
        entries = np.array(entries, np.int32)
        return gtx.as_connectivity([mesh.Cell, mesh.C2EDim], source, entries, skip_value=skip_value)

    return {
        "C2E": table(mesh.Edge, [[0, 1, 2], [1, 2, -1]], -1),
        "C2V": table(corners.Vertex, [[0, 1, 2], [2, 1, 0]]),
    }


def test_a_reduction_skips_what_any_of_its_tables_skips(corners, mesh, call, provider):
    e, v = along(mesh.Edge, [100, 10, 1]), along(corners.Vertex, [1, 1, 1])
    out = along(mesh.Cell, [0, 0])
    assert call("two_tables", e, v, out=out, offset_provider=provider) == [111, 11]


def test_a_reduction_of_a_sparse_field_alone(mesh, call, provider):
    weights = gtx.as_field([mesh.Cell, mesh.C2EDim], np.array([[1.0, 2, 4], [1, 2, 4]]))
    out = along(mesh.Cell, [0, 0])
    assert call("sparse_sum", weights, out=out, offset_provider=provider) == [7, 3]


def test_an_integer_to_a_real_power(corners, call):
    assert call("root", along(corners.K, [4, 9], np.int32), out=along(corners.K, [0, 0])) == [2, 3]


def test_integer_division_truncates_and_is_warned_of(model, corners, call):
    n, out = (along(corners.K, each, np.int32) for each in ([7, -7], [0, 0]))
    assert call("halved", n, out=out) == [3, -3]
    number = re.search(r"corners\.py:(\d+): .*:halved: `/` between integers", model.log)[1]
    assert (model.folder / "corners.py").read_text().splitlines()[int(number) - 1].endswith("n / 2")


def test_a_scan_starts_where_it_would_without_as_offset(corners, runner):
    a, by = along(corners.K, [100, 1, 1, 1]), along(corners.K, [0] * 4, np.int32)
    given = runner.placed((a, by, along(corners.K, [0] * 4), along(corners.K, [0] * 4)))
    runner.shim(corners, "scan_behind_offset")(*given)
    assert [each.asnumpy().tolist() for each in given[2:]] == [[0, 1, 2, 3]] * 2


@pytest.mark.parametrize("levels", [1, 5])
def test_a_scan_reuses_the_work_of_the_level_before(corners, call, field, levels):
    a, b = (field({corners.K: (-1, levels + 1)}) for _ in range(2))
    ratio, expected = a.asnumpy() / b.asnumpy(), [1.0]
    for k in range(levels, 0, -1):
        expected.insert(0, 0.5 * expected[0] + ratio[k + 1] - 2.0 * ratio[k] + 4.0 * ratio[k - 1])
    assert call("scan_of_three_levels", a, b, out=along(corners.K, [0] * levels)) == expected[:-1]


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("below", [False, True])
def test_an_output_keeps_what_a_partial_update_leaves(corners, runner, below, above):
    a, out = runner.placed((along(corners.K, [1, 2, 3, 4]), along(corners.K, [9] * 4)))
    runner.shim(corners, "update_in_part")(a, out, below, above)
    assert out.asnumpy().tolist() == [9 + above, *([4, 6] if below else [9, 9]), 9]
