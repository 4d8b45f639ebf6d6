from pathlib import Path

import pytest

from tests import targets


@pytest.fixture(scope="session")
def model(new_model):
    sources = Path(__file__).parent / "stencils"
    modules = {source.name: source.read_text() for source in sources.glob("*.py")}
    built = new_model(modules, targets.settings(), package="calls")
    built.build()
    return built


@pytest.fixture(scope="session")
def ops(model):
    return model.shims("ops")
