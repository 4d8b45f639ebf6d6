import dataclasses
import hashlib
import platform
import shutil
import subprocess
import sys

import pytest

from gt_aot import emit
from tests.runtime import handmade

WHICH_LIBRARY = """
    seen = np.zeros(6, np.int64)
    ops.probe(np.ones(1), seen)
    print(seen[0], sum("_kernels_" in line and "r-xp" in line for line in open("/proc/self/maps")))
"""


@pytest.fixture
def copy(handmade_root, tmp_path):
    shutil.copytree(handmade_root / "hand", tmp_path / "hand")
    return tmp_path


def test_only_the_best_level_that_runs_here_is_loaded(python):
    assert python(WHICH_LIBRARY).stdout == "1 1\n"
    assert python(WHICH_LIBRARY, GT_AOT_USE_CPU="plain").stdout == "0 1\n"


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"GT_AOT_USE_CPU": "best"}, 'was not built. hand has "plain", "better", "beyond"'),
        ({"GT_AOT_USE_CPU": "beyond"}, 'cannot run. For "beyond" it lacks '),
        ({"GT_AOT_CHECK": "table"}, 'must be a list of nan, tables and sync, got "table"'),
    ],
)
def test_a_bad_setting(python, environment, words):
    last_line = python(WHICH_LIBRARY, **environment).stderr.splitlines()[-1]
    assert last_line.startswith("RuntimeError: hand.ops.probe: ")
    assert words in last_line


def test_a_cpu_below_every_level(python, handmade_root, tmp_path):
    probe = [stencil for stencil in handmade.STENCILS if stencil.signature.name == "probe"]
    model = dataclasses.replace(handmade.MODEL, stencils=probe, cpu_levels=handmade.LEVELS[2:])
    handmade.install(model, tmp_path, runtime=handmade_root)
    message = python(WHICH_LIBRARY, root=tmp_path).stderr
    assert "RuntimeError: hand.ops.probe: hand was built for no level that this CPU" in message
    assert ("XOP" if platform.machine() == "x86_64" else "ARM_FEATURE") in message


def test_a_missing_library_is_named(python, copy):
    libraries = copy / "hand/aot" / emit.LIBRARY_DIR
    (libraries / "libhand_kernels_better.so").unlink()
    assert "cannot load the kernels" in python(WHICH_LIBRARY, root=copy).stderr
    (libraries / "libhand_stencils.so").unlink()
    last_line = python(WHICH_LIBRARY, root=copy).stderr.splitlines()[-1]
    assert last_line.startswith("ImportError") and "libhand_stencils.so" in last_line


LIBRARIES = ("_dispatcher.so", "lib/libhand_stencils.so", "lib/libhand_kernels_better.so")


@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize("damage", ["emptied", "cut short", "zeroed", "one bit"])
def test_a_damaged_library_is_named_and_never_run(python, copy, name, damage):
    path = copy / "hand/aot" / emit.PRIVATE_DIR / name
    content = bytearray(path.read_bytes())
    sections = subprocess.check_output(["readelf", "-SW", path], text=True)
    code = int(sections.partition(" .text ")[2].split()[2], 16)
    if damage == "one bit":
        content[code + 200] ^= 4
    elif damage == "zeroed":
        content[code : code + 512] = bytes(512)
    else:
        del content[(code + 100) * (damage == "cut short") :]
    path.write_bytes(content)
    done = python(WHICH_LIBRARY, root=copy)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{path} is damaged, or from another build" in done.stderr


def test_kernels_that_are_replaced_before_the_first_call_are_refused(python, copy):
    name = f"hand/aot/{emit.LIBRARY_DIR}/libhand_kernels_"
    replace = f"\n    import os; os.replace('{name}plain.so', '{name}better.so')"
    assert "restart this program" in python(replace + WHICH_LIBRARY, root=copy).stderr


def test_stripped_libraries_still_load(python, copy):
    subprocess.run(["strip", *copy.rglob("*.so")], check=True)
    assert python(WHICH_LIBRARY, root=copy).stdout == "1 1\n"


def test_only_names_with_the_models_prefix_are_exported(handmade_root):
    library = handmade_root / "hand/aot" / emit.LIBRARY_DIR / "libhand_stencils.so"
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    names = {line.split()[-1].partition("@")[0] for line in listing.splitlines()}
    assert {name for name in names if not name.startswith("hand_")} <= {"GT_AOT_ABI_1"}
    assert "hand_ops_scale" in names


def test_an_import_refuses_once_a_source_has_changed(python, copy):
    source = copy / "hand/ops.py"
    source.write_text("one")
    sources = (("../ops.py", hashlib.sha256(b"one").hexdigest()),)
    stencils = [dataclasses.replace(stencil, sources=sources) for stencil in handmade.STENCILS]
    model = dataclasses.replace(handmade.MODEL, stencils=stencils, rebuild_command="make it")
    handmade.write(copy / "hand/aot", emit.python_files(model))

    source.touch()
    assert python("print(ops.echo_int8(3))", root=copy).stdout == "3\n"
    source.write_text("two")
    assert f"{source}, which has changed. Build it again with: make it" in python("", copy).stderr
    source.unlink()
    assert "ImportError: hand.aot.ops is stale" in python("", copy).stderr


def test_the_command_of_an_installed_model(handmade_root):
    def ask(option):
        command = [sys.executable, "-m", "hand.aot", option]
        return subprocess.check_output(command, cwd=handmade_root, text=True)

    for option in ("--cmakedir", "--pkgconfigdir", "--includedir", "--libdir", "--fortran-source"):
        assert (handmade_root / ask(option).strip()).exists()
    assert "version: 1.4.2\n" in ask("--info")
    assert "compiler:\n  flags: -O1 -g\n" in ask("--info")
    assert "hand.ops:host_only  cpu\n" in ask("--list")
