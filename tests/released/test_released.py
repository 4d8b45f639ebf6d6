"""What earlier releases stored still opens. A sample never changes; a new format adds one."""

import shutil
from pathlib import Path

import pytest

from gt_aot import manifest, settings
from gt_aot.engine.recording.record import Record
from gt_aot.errors import BuildError
from gt_aot.settings import Override
from gt_aot.stencil import Connectivity
from tests.runtime import handmade
from tests.support import run

SAMPLES = Path(__file__).parent


@pytest.fixture
def prefix(tmp_path_factory):
    return handmade.shared_root(tmp_path_factory) / "hand/aot/_gt_aot"


def test_the_first_manifest():
    model = manifest.loads((SAMPLES / "manifest_1.json").read_text())
    scale = model.stencils[0].signature
    assert (model.package, scale.name, scale.scalars[0].default) == ("hand", "scale", 2.0)


@pytest.mark.parametrize("head", ["", "version = 1\n"])
def test_the_first_recorded_file(head, tmp_path):
    (tmp_path / "record").write_text(head + (SAMPLES / "recorded_1.toml").read_text())
    assert settings.read_recorded(tmp_path / "record") == {
        "stencils": ("air:flux", "grid:limit", "grid:substitute"),
        "connectivities": (("E2C", Connectivity(2, skip_values=True)),),
        "externals": (("air:flux", ((("i_start", "I[0]"), ("order", 2)),)),),
        "variants": (("grid:limit", (("limited", (False, True)),)),),
        "overrides": (Override("grid:substitute", layout=("X", "K")),),
    }


def test_the_first_recorded_file_loses_nothing_to_a_new_run(tmp_path):
    before = settings.read_recorded(SAMPLES / "recorded_1.toml")
    (tmp_path / "record").write_text(Record(before).as_toml())
    assert settings.read_recorded(tmp_path / "record") == before


def test_the_second_recorded_file():
    recorded = settings.read_recorded(SAMPLES / "recorded_2.toml")
    (flux,), (axpy,) = dict(recorded["uses"]).values()
    assert recorded["environment"] == (("MODEL_PRECISION", "32"),)
    assert (flux.externals, flux.float_precision, flux.layout) == ((("dt", 2.0),), 32, (*"KJI",))
    assert axpy.types == (("alpha", "float64"), ("x", "float64[4]"))
    assert Record(recorded).as_toml() == (SAMPLES / "recorded_2.toml").read_text()


def test_the_first_trace_builds_and_runs(new_model):
    step = {"function": "ring.model:Model.step", "host-calls": ["ring.model:exchange"]}
    source = (SAMPLES / "traced_1.txt").read_text()
    model = new_model({"model.py": source}, {"steps": {"advance": step}}, "ring")
    (model.root / "gt-aot.steps").mkdir()
    shutil.copy(SAMPLES / "advance_1.trace", model.root / "gt-aot.steps/advance.trace")
    model.build()
    code = """
        import warnings, ring.aot
        ring.aot.activate()
        from ring.model import Model
        warnings.filterwarnings("error", ".*runs as written")
        (model := Model(4)).step(1.0)
        print(*model.now[1:-1])
    """
    assert model.python(code).stdout == "0.5 0.25 0.0 0.25\n"


def test_a_recorded_file_from_the_future(tmp_path):
    (tmp_path / "record").write_text("version = 3\nnew-key = 1")
    with pytest.raises(BuildError, match=r"has version 3, and this gt-aot reads up to 2\. Upgrade"):
        settings.read_recorded(tmp_path / "record")


def test_a_host_of_the_first_abi(prefix, tmp_path):
    linking = (f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lhand_stencils")
    run("cc", SAMPLES / "host_1.c", *linking, "-o", tmp_path / "host")
    assert run(tmp_path / "host").stdout == "2 hand.ops.scale 0 0 2 12\n"

    future = (tmp_path / "host").read_bytes().replace(b"GT_AOT_ABI_1", b"GT_AOT_ABI_9")
    (tmp_path / "host").write_bytes(future)
    assert "version `GT_AOT_ABI_9' not found" in run(tmp_path / "host", check=False).stderr


def test_headers_from_the_future(prefix, tmp_path):
    headers = shutil.copytree(prefix / "include", tmp_path / "include")
    abi = headers / "gt_aot/abi.h"
    abi.write_text(abi.read_text().replace("GT_AOT_ABI_VERSION 1", "GT_AOT_ABI_VERSION 9"))
    done = run("cc", "-fsyntax-only", f"-I{headers}", headers / "hand/stencils.h", check=False)
    assert "hand needs version 1 of <gt_aot/abi.h>" in done.stderr
