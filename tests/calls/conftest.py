from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def model(new_model):
    sources = Path(__file__).parent / "stencils"
    built = new_model({f.name: f.read_text() for f in sources.glob("*.py")}, package="calls")
    built.build()
    return built


@pytest.fixture(scope="session")
def ops(model):
    return model.shims("ops")
