"""A step over both of GT4Py's frontends, beside the same source on the reference backends."""

import sys
from pathlib import Path

import pytest

from tests import targets
from tests.support import run

SOURCE = (Path(__file__).parent / "stepped.py").read_text()
PACKAGE = "both_frontends"
SCRIPT = f"from {PACKAGE}.stepped import main; main({{}})"


@pytest.fixture(scope="module")
def model(new_model):
    steps = {"advance": {"function": f"{PACKAGE}.stepped:Model.advance"}}
    made = new_model({"stepped.py": SOURCE}, targets.settings(steps=steps), PACKAGE)
    command = (sys.executable, "-c", SCRIPT.format("'cpu', 6, 0.5"))
    made.command("record", "--compile", "--", *command, env={"GT_AOT_TARGETS": "cpu"})
    made.build()
    return made


def activated(model, code, check=True):
    python = (sys.executable, "-Werror::RuntimeWarning", "-c", code)
    return run(
        sys.executable, "-m", f"{PACKAGE}.aot", "--run", "--", *python, cwd=model.root, check=check
    )


def test_on_another_mesh_and_with_another_external(model, target):
    expected = model.python(SCRIPT.format("None, 9, 0.25")).stdout
    assert activated(model, SCRIPT.format(f"{target.name!r}, 9, 0.25")).stdout == expected
    assert len(set(expected.split())) > 15


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ("m.cells = gtx.zeros({Edge: 6})", "argument 'a' must have Cell as dimension 0, got Edge"),
        ("m.first = -1", "'domain' must lie inside 'out'"),
        ("m.tables = {}", r"`self.tables['E2C']` has no value"),
    ],
)
def test_it_checks_what_its_stencils_would(model, mistake, error):
    code = f"from {PACKAGE}.stepped import *; m = Model('cpu', 6, 0.5); {mistake}; m.advance(True)"
    assert error in activated(model, code, check=False).stderr
