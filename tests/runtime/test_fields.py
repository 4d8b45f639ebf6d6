"""GT4Py's fields and tables, which the dispatcher knows by their attributes alone."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

CELLS = np.array([10.0, 20.0, 30.0])


def field(array, **starts):
    domain = SimpleNamespace(
        dims=tuple(SimpleNamespace(value=name) for name in starts),
        ranges=tuple(SimpleNamespace(start=start) for start in starts.values()),
    )
    return SimpleNamespace(ndarray=array, domain=domain)


def table(*rows):
    return np.array(rows, np.int32)


def total(ops, cells, e2c):
    edges = np.zeros(1)
    ops.neighbour_sum(cells, edges, offset_provider={"unused": object(), "E2C": e2c})
    return edges[0]


def test_a_table_is_read_anew_on_every_call(ops):
    e2c = table([0, 1])
    assert total(ops, CELLS, e2c) == 30
    e2c[0] = 2, -1
    assert total(ops, CELLS, e2c) == 30
    assert total(ops, CELLS, field(table([1, 2]), Edge=0, E2C=0)) == 50


def test_a_field_brings_its_origin(ops):
    assert total(ops, field(CELLS, Cell=5), table([5, 7])) == 40


def test_the_same_memory_under_another_origin_is_no_alias(ops):
    u = np.ones((2, 2))
    with pytest.raises(ValueError, match="shares memory"):
        ops.in_place(field(u, I=1, J=0), field(u, I=0, J=0), 2.0)


@pytest.mark.parametrize(
    ("cells", "e2c", "error", "words"),
    [
        (field(CELLS, Edge=0), table([0, 1]), TypeError, "must have Cell as dimension 0, got Edge"),
        (field(CELLS, Cell=None), table([0, 1]), ValueError, "'cells' must have a finite domain"),
        (CELLS, table([0, 1, 2]), ValueError, r"table 'E2C'.*1 \(E2C\) must have 2 elements$"),
        (CELLS, np.array([[0, 1]]), TypeError, "table 'E2C' must have dtype int32, got int64"),
        (CELLS, table([0, 1])[:0], ValueError, "table 'E2C' has shape .* too small"),
    ],
)
def test_a_wrong_field_or_table(ops, cells, e2c, error, words):
    with pytest.raises(error, match=words):
        total(ops, cells, e2c)


@pytest.mark.parametrize("provider", [{}, None])
def test_a_missing_table(ops, provider):
    with pytest.raises(TypeError, match="'offset_provider' must map 'E2C' to a neighbour table"):
        ops.neighbour_sum(CELLS, np.zeros(1), offset_provider=provider)


def test_entries_are_checked_on_request(python):
    done = python(
        """
        for stencil in ops.neighbour_sum, ops.full_neighbour_sum:
            for last in 2, 3, -1:
                e2c = np.array([[0, 1], [1, last]], np.int32)
                try:
                    print(stencil(np.ones(3), np.zeros(2), offset_provider={"E2C": e2c}))
                except ValueError as error:
                    print(str(error).partition(": ")[2].partition(". ")[0])
        """,
        GT_AOT_CHECK="tables",
    )
    beyond = "table 'E2C' holds 3 in row 1, but its entries must lie in 0 to 2"
    skip = "table 'E2C' holds -1 in row 1, a skip value, but was built for none"
    assert done.stdout.splitlines() == ["None", beyond, "None", "None", beyond, skip]


def test_no_domain_is_taken_for_an_earlier_one(ops):
    Frozen = dataclasses.make_dataclass("Frozen", ["dims", "ranges"], frozen=True)
    changing = field(CELLS, Cell=0)
    for start in range(5000):
        changing.domain.ranges[0].start = start
        frozen = SimpleNamespace(
            _ndarray=CELLS, _domain=Frozen(**vars(field(CELLS, Cell=start).domain))
        )
        for cells in (changing, frozen, frozen):
            assert total(ops, cells, table([start, start + 2])) == 40
    with pytest.raises(TypeError, match="'edges' must have Edge as dimension 0, got Cell"):
        ops.neighbour_sum(frozen, frozen, offset_provider={"E2C": table([0, 0])})
