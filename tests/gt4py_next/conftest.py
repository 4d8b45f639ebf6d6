import dataclasses
import warnings
from pathlib import Path

import gt4py.next as gtx
import numpy as np
import pytest

from tests import targets
from tests.gt4py_next import random_programs

SOURCES = {each.name: each.read_text() for each in Path(__file__).parent.glob("stencils/*.py")}
CONNECTIVITIES = {"E2C": {"neighbors": 2}, "C2E": {"neighbors": 3, "skip-values": True}}
CORNERS = (
    "masked_read",
    "masked_before_a_scan",
    "two_tables",
    "sparse_sum",
    "root",
    "halved",
    "scan_of_three_levels",
)


@pytest.fixture(scope="session")
def model(new_model):
    named = [f"nextmodel.grid:{name}" for name in ("five_points", "substitute", "twice")]
    named += [f"nextmodel.corners:{name}" for name in CORNERS]
    settings = targets.settings(
        stencils=["nextmodel", *named],
        connectivities={**CONNECTIVITIES, "C2V": {"neighbors": 3}},
        variants={"nextmodel.grid:limit": {"limited": [True], "order": [2]}},
        overrides=[
            {"match": "*:substitute", "layout": ["X", "K"]},
            {"match": "*:divergence_through_dace", "optimize": "nextmodel.mesh:as_it_is"},
        ],
    )
    generated = random_programs.module(random_programs.QUICK_SEEDS)
    built = new_model({**SOURCES, "generated.py": generated}, settings, package="nextmodel")
    built.log = built.build(env={"CXXFLAGS": "-Werror"})["log"]  # GCC warns if it drops a pragma
    return built


@pytest.fixture(scope="session")
def grid(model):
    return model.load("grid")


@pytest.fixture(scope="session")
def mesh(model):
    return model.load("mesh")


class Runner:
    """Takes GT4Py's fields on the host, and works on copies of them."""

    def __init__(self, model, target):
        self.backend = model.shims().gt4py_backend(target.name)
        self._model = model

    def shim(self, module, name):
        return getattr(self._model.shims(module.__name__.rpartition(".")[2]), name)

    def placed(self, value):
        """A copy in the target's memory. One field given twice stays one."""
        return copied(value, self.backend, {})

    def matches_embedded(self, module, name, *arguments, **keywords):
        expected = copied((arguments, keywords), None, {})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            getattr(module, name)(*expected[0], **expected[1])
        actual = self.placed((arguments, keywords))
        self.shim(module, name)(*actual[0], **actual[1])
        before, after = list(arrays((arguments, keywords))), list(arrays(expected))
        assert any(not np.array_equal(*pair) for pair in zip(before, after, strict=True))
        for ours, theirs in zip(arrays(actual), after, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-13, atol=1e-14)


def copied(value, allocator, made):
    if isinstance(value, dict):
        return {key: copied(each, allocator, made) for key, each in value.items()}
    if isinstance(value, tuple):
        members = [copied(each, allocator, made) for each in value]
        return value._make(members) if hasattr(value, "_make") else tuple(members)
    if isinstance(value, gtx.Connectivity):
        return gtx.as_connectivity(
            value.domain,
            value.codomain,
            value.asnumpy().copy(),
            skip_value=value.skip_value,
            allocator=allocator,
        )
    if isinstance(value, gtx.Field):
        copy = gtx.as_field(value.domain, value.asnumpy().copy(), allocator=allocator)
        return made.setdefault(id(value), copy)
    if dataclasses.is_dataclass(value):
        return type(value)(**copied(vars(value), allocator, made))
    return value


def arrays(value):
    if isinstance(value, gtx.Field):
        yield value.asnumpy()
    elif isinstance(value, dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from arrays(each)
    elif dataclasses.is_dataclass(value):
        yield from arrays(vars(value))


@pytest.fixture
def runner(model, target):
    return Runner(model, target)


@pytest.fixture
def field():
    """`field({X: (-1, 4)})` has seeded values from 0.5 to 1.5, or integers in `between`."""
    generator = np.random.default_rng(0)

    def make(ranges, dtype=float, between=None):
        domain = gtx.domain(ranges)
        values = generator.uniform(0.5, 1.5, domain.shape)
        if between:
            values = generator.integers(*between, domain.shape, endpoint=True)
        return gtx.as_field(domain, np.asarray(values, dtype))

    return make


@pytest.fixture
def tables(mesh):
    """`tables(cells, edges)` is an offset provider in which every third cell has two edges."""

    def make(cells, edges):
        generator = np.random.default_rng(cells)
        e2c = generator.integers(0, cells, (edges, 2), np.int32)
        c2e = generator.integers(0, edges, (cells, 3), np.int32)
        c2e[::3, 2] = -1
        return {
            "E2C": gtx.as_connectivity([mesh.Edge, mesh.E2CDim], mesh.Cell, e2c),
            "C2E": gtx.as_connectivity([mesh.Cell, mesh.C2EDim], mesh.Edge, c2e, skip_value=-1),
        }

    return make
