"""Fixtures for `tests` and `integration`."""

import importlib.util
import os
import re
from collections import Counter

import pytest

from tests import targets
from tests.support import Model

# GT4Py needs a newer Python than gt-aot does, so tests/run gives these an environment of their own.
collect_ignore_glob = [
    f"*{name}*" for name in ("gt4py", "icon4py") if not importlib.util.find_spec(name)
]


@pytest.fixture(scope="session", autouse=True)
def build_cache(tmp_path_factory):
    """One cache for the run, and never the user's.

    GT_AOT_TEST_CACHE keeps it between runs, which suits all but the tests that count cache misses.
    """
    folder = os.environ.get("GT_AOT_TEST_CACHE") or tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GT_AOT_")]:
            if not name.startswith("GT_AOT_TEST_"):
                patch.delenv(name)
        patch.setenv("GT_AOT_CACHE_DIR", str(folder))
        patch.setenv("GT_AOT_TEST_VERIFY", "1")
        patch.setenv("OMP_WAIT_POLICY", "passive")
        yield folder


@pytest.fixture(scope="session")
def new_model(tmp_path_factory):
    """`new_model(modules, settings, package)` writes a project, and returns it unbuilt.

    Models that are imported into the tests' own process need different packages. By default each
    gets one that is named after the file of the running test.
    """
    made = Counter()

    def make(modules, settings=None, package=None):
        if package is None:
            stem = re.search(r"(\w+)\.py", os.environ["PYTEST_CURRENT_TEST"])[1]
            made[stem] += 1
            package = f"{stem.removeprefix('test_')}_model_{made[stem]}"
        return Model(tmp_path_factory.mktemp("model"), package, modules, settings)

    return make


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        targets.parametrize(metafunc)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """GT4Py's tests go first: those of the engine suspend its JIT in this process, for good."""
    items.sort(key=lambda item: "gt4py" not in item.nodeid.partition("::")[0])


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not targets.has_gpu():
        pytest.skip("needs a GPU")
