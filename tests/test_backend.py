"""`gt_aot.backend` around real backends, under real installers. Nothing reaches a package index."""

import os
import sys
import tarfile
import textwrap
import zipfile
from pathlib import Path

import pytest
from packaging import tags

from tests.support import Model, run, stencils
from tests.test_plugin import OFFLINE, pip, wheel_of

pytestmark = pytest.mark.slow

OPS = stencils("""
    from packed.factor import FACTOR

    @dace.program
    def scale(u: dace.float64[N]):
        u[:] = FACTOR * u
""")
CHECK = """
import numpy as np
from packed.aot.ops import scale
u = np.ones(4)
scale(u)
print(u.sum())
"""
EXTENSION = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native"};
PyMODINIT_FUNC PyInit_native(void) {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "BASE", 2);
  return module;
}
"""
GENERATING = {
    "native.c": EXTENSION,
    "factor.py.in": "from .native import BASE\nFACTOR = BASE + @MORE@",
}
CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(packed C)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
python_add_library(native MODULE native.c WITH_SOABI)
set(MORE 1)
configure_file(factor.py.in factor.py)
install(TARGETS native DESTINATION packed)
install(FILES "${CMAKE_BINARY_DIR}/factor.py" DESTINATION packed)
"""
MESON = """
project('packed', 'c')
python = import('python').find_installation(pure: false)
python.extension_module('native', 'native.c', subdir: 'packed', install: true)
factor = configure_file(input: 'factor.py.in', output: 'factor.py', configuration: {'MORE': 1})
python.install_sources('packed/__init__.py', 'packed/ops.py', factor, subdir: 'packed')
"""
PLAIN = {"packed/factor.py": "FACTOR = 3"}
BACKENDS = {
    "hatchling.build": PLAIN,
    "poetry.core.masonry.api": PLAIN,
    "flit_core.buildapi": PLAIN,
    "setuptools.build_meta": PLAIN,
    "scikit_build_core.build": {**GENERATING, "CMakeLists.txt": CMAKE},
    "mesonpy": {**GENERATING, "meson.build": MESON},
}
every_backend = pytest.mark.parametrize("backend", BACKENDS)


@pytest.fixture(autouse=True)
def tools_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def project(folder, backend, more=""):
    model = Model(folder / "project", "packed", {"ops.py": OPS})
    pyproject = f"""
        [build-system]
        requires = ["gt-aot"]
        build-backend = "gt_aot.backend"
        [project]
        name = "packed"
        version = "1.2"
        description = "A model"
        [tool.gt-aot]
        build-backend = "{backend}"
    """
    files = {"pyproject.toml": textwrap.dedent(pyproject) + more, **BACKENDS.get(backend, PLAIN)}
    for name, text in files.items():
        (model.root / name).write_text(text)
    return model


def commit(model):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (("init",), ("add", "."), (*who, "commit", "-m", "Start")):
        run("git", *words, cwd=model.root)


def beside_ours(folder):
    """A new environment that also sees all of this one's packages. Returns its interpreter."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (site,) = folder.glob("lib/*/site-packages")
    ours = str(Path(pytest.__file__).parent.parent)
    (site / "ours.pth").write_text(f"import site; site.addsitedir({ours!r})\n")
    return folder / "bin" / "python"


def output(python, code, folder, **options):
    return run(python, "-c", code, cwd=folder, **options)


@every_backend
def test_a_wheel_from_the_sdist_has_the_build_a_true_tag_and_a_true_record(backend, tmp_path):
    model = project(tmp_path, backend)
    commit(model)
    (model.root / "gt-aot.recorded.toml").write_text('stencils = ["packed.ops:scale"]')
    (model.aot / "_gt_aot").mkdir(parents=True)
    for stale in ("__init__.py", "_gt_aot/__init__.py", "gone.py"):
        (model.aot / stale).write_text("")
    run(sys.executable, "-m", "build", "-nx", "-o", tmp_path / "dist", model.root)

    with tarfile.open(next(tmp_path.glob("dist/*.tar.gz"))) as sdist:
        assert "packed-1.2/gt-aot.recorded.toml" in sdist.getnames()
        assert not [name for name in sdist.getnames() if "/aot" in name]
    (wheel,) = tmp_path.glob("dist/*.whl")
    best = next(tags.sys_tags())
    assert wheel.name.startswith(f"packed-1.2-{best.interpreter}-{best.abi}-linux")
    run(sys.executable, "-m", "wheel", "unpack", "-d", tmp_path / "checked", wheel)  # its RECORD
    with zipfile.ZipFile(wheel) as contents:
        assert b"Root-Is-Purelib: false" in contents.read("packed-1.2.dist-info/WHEEL")
        assert not [name for name in contents.namelist() if name.endswith(".pyc")]
    python = beside_ours(tmp_path / "env")
    pip("install", *OFFLINE, wheel, python=python)
    assert output(python, CHECK, tmp_path).stdout == "12.0\n"
    assert '"1.2"' in (tmp_path / "env/share/cmake/packed/packedConfigVersion.cmake").read_text()


@every_backend
def test_an_editable_install_runs_and_notices_an_edit(backend, tmp_path):
    model, python = project(tmp_path, backend), beside_ours(tmp_path / "env")
    run(python, "-m", "pip", "install", *OFFLINE, "--editable", model.root)
    assert output(python, CHECK, tmp_path).stdout == "12.0\n"
    model.edit("ops.py", "FACTOR * u", "FACTOR + u")
    assert "is stale" in output(python, CHECK, tmp_path, check=False).stderr
    model.command("build", python=python)
    assert output(python, CHECK, tmp_path).stdout == "16.0\n"


def test_uv_passes_our_settings_to_us_and_the_rest_to_the_backend(tmp_path):
    model, python = project(tmp_path, "scikit_build_core.build"), beside_ours(tmp_path / "env")
    settings = ("-C", "gt-aot.fp-mode=contract", "-C", f"build-dir={tmp_path / 'theirs'}")
    install = ("pip", "install", "--python", python, "--no-cache", *OFFLINE, *settings, model.root)
    run(sys.executable, "-m", "uv", *install)
    assert output(python, CHECK, tmp_path).stdout == "12.0\n"
    assert (tmp_path / "theirs/CMakeCache.txt").exists()
    assert "contract" in run(python, "-m", "packed.aot", "--info", cwd=tmp_path).stdout


def test_an_in_place_build_is_replaced_in_the_wheel(tmp_path):
    model = project(tmp_path, "flit_core.buildapi")
    model.build()
    (model.aot / "gone.py").write_text("")
    with zipfile.ZipFile(wheel_of(model.root, tmp_path / "dist")) as wheel:
        assert "packed/aot/gone.py" not in wheel.namelist()
        assert b"\tpacked/ops.py\n" in wheel.read(
            "packed/aot/_gt_aot/share/packed/source_lines.tsv"
        )


@pytest.mark.parametrize(
    ("backend", "setting", "cause"),
    [
        ("hatchling.build", "gt-aot.target=cpu", "Did you mean"),
        ("hatchling.build", "gt-aot.fp-mode=quick", "-C gt-aot.fp-mode: "),
        ("hatchling.built", "a=b", "names hatchling.built, which cannot be loaded"),
        ("gt_aot.backend", "a=b", "must name the backend that makes the wheel"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_wheel(backend, setting, cause, tmp_path):
    words = ("-m", "build", "-nxw", "-C", setting, "-o", tmp_path / "dist")
    done = run(sys.executable, *words, project(tmp_path, backend).root, check=False)
    assert done.returncode
    assert cause in done.stdout + done.stderr
    assert not list(tmp_path.glob("dist/*"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("gt_aot.backend", "hatchling.build", "hatchling.build ignores [tool.gt-aot]"),
        ('["gt-aot"]', '["hatchling"]', "requires lacks gt-aot"),
        ('build-backend = "flit_core.buildapi"', "", "does not name the backend"),
    ],
)
def test_a_project_whose_wheel_would_lack_its_stencils_is_told(old, new, cause, tmp_path):
    model = project(tmp_path, "flit_core.buildapi")
    pyproject = model.root / "pyproject.toml"
    pyproject.write_text(pyproject.read_text().replace(old, new))
    doctor = model.command("doctor", check=False)
    assert doctor.returncode == 1
    assert cause in doctor.stdout
    assert cause in model.command("list").stderr
    assert cause in model.build()["log"]


def test_a_version_from_git_is_installed_and_a_new_one_is_not_stale(tmp_path):
    modules = {"__init__.py": "from ._version import version", "ops.py": OPS}
    model = Model(tmp_path / "project", "packed", {**modules, "factor.py": "FACTOR = 3"})
    model.configure({}, '[tool.setuptools_scm]\nversion_file = "packed/_version.py"')
    pyproject = model.root / "pyproject.toml"
    pyproject.write_text(pyproject.read_text().replace('version = "1.0"', 'dynamic = ["version"]'))
    commit(model)
    run("git", "tag", "v2.5", cwd=model.root)
    assert "packed._version is not among the sources" in model.command("list", check=False).stderr

    model.build("--prefix", tmp_path / "prefix")
    assert "Version: 2.5" in (tmp_path / "prefix/lib/pkgconfig/packed.pc").read_text()
    model.build()
    model.write("_version.py", "version = '2.6'")
    assert model.python(CHECK).stdout == "12.0\n"
