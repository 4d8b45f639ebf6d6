"""The examples in the docs run, their links lead somewhere, and their lists are complete."""

import re
import sys

import numpy as np
import pytest

from gt_aot import settings
from tests.docs.pages import PAGES, blocks, build_hosts, filled
from tests.runtime.handmade import write
from tests.support import REPOSITORY, run, stencils

LAPLACIAN = """

@dace.program
def laplacian(u: dace.float64[NI, NJ], out: dace.float64[NI, NJ], alpha: dace.float64):
    around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
    out[1:-1, 1:-1] = alpha * (around - 4.0 * u[1:-1, 1:-1])
"""
SOURCES = [x for x in (REPOSITORY / "gt_aot").rglob("*.*") if x.suffix != ".pyc"]


@pytest.fixture(scope="module")
def model(new_model):
    source = blocks("../README.md", "python")[0] + blocks("dace.md", "python")[0] + LAPLACIAN
    built = new_model({"dynamics.py": source}, package="mymodel")
    (built.root / "pyproject.toml").write_text(blocks("../README.md", "toml")[0])
    built.build()
    return built


def numbers(done):
    return [float(each) for each in done.stdout.split()]


def test_the_calls_from_python(model):
    code = """
@../README.md:python:1@
from mymodel.aot.dynamics import gradient
print(*gradient(np.eye(3, 1), dx=0.5).flat)
u, out = 10 * np.eye(3, 4), np.zeros((3, 4))
@python.md:python:0@
print(*out[1, 1:3], flush=True)
laplacian(u, out[:2], 0.1)
"""
    done = model.python(filled(code), check=False)
    assert numbers(done) == [*np.diff([1.0, 0.0, 0.0]) / 0.5, -4, 2]
    assert done.stderr.splitlines()[-1].split() == blocks("python.md", "text")[0].split()


def test_the_calls_from_fortran_c_and_cpp(model, tmp_path):
    assert numbers(run(build_hosts("dace", model, tmp_path) / "host")) == [-4, 1] * 3


def test_the_commands_for_pkg_config(model, tmp_path):
    hosts = {
        "host.c": "#include <mymodel/stencils.h>\nint main() { return !mymodel_abi_version(); }",
        "host.f90": "use mymodel_aot\nprint *, gt_aot_value_error\nend",
    }
    write(tmp_path, hosts)
    env = {"PYTHONPATH": model.root, "LD_LIBRARY_PATH": model.prefix / "lib"}
    script = blocks("linking.md", "sh")[0].replace("python", sys.executable) + "./a.out"
    assert numbers(run("sh", "-ec", script, cwd=tmp_path, env=env)) == [2]


@pytest.mark.slow
def test_the_project_that_builds_its_own_stencils(tmp_path):
    stencil = "@dace.program\ndef {}(t: dace.float64[N]):\n    t += 2.0"
    head = "cmake_minimum_required(VERSION 3.20)\nproject(host CXX Fortran)\n"
    files = {
        "CMakeLists.txt": filled(head + "add_executable(host host.f90)\n@linking.md:cmake:1@"),
        "python/heating.py": stencils(stencil.format("warm")),
        "python/clouds.py": stencils(stencil.format("saturate")),
        "host.f90": "use physics_clouds\nreal(8) :: t(1) = 1\ncall saturate(t)\nprint *, t\nend",
    }
    write(tmp_path, files)
    package = run(sys.executable, "-m", "gt_aot", "--cmakedir").stdout.strip()
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja", f"-Dgt_aot_DIR={package}")
    run("cmake", "--build", tmp_path / "build")
    assert numbers(run(tmp_path / "build/host")) == [3]


@pytest.mark.parametrize("page", [x for x in PAGES if blocks(x, "toml")], ids=lambda x: x.name)
def test_the_settings_are_read(page, tmp_path):
    for text in blocks(page, "toml"):
        head = "" if text.startswith(("[", "#")) else "[tool.gt-aot]\n"
        (tmp_path / "pyproject.toml").write_text(head + text)
        if "tool.gt-aot" in head + text:
            assert settings.load(tmp_path / "pyproject.toml", {}, "mymodel").package


def test_each_listed_error_is_one_that_the_source_has():
    literals = "".join(x.read_text() for x in SOURCES if x.is_file())
    joined = re.sub(r"""["']\s*\n\s*f?["']""", "", literals).replace("\\", "")
    quoted = re.findall(r"^\| “(.*?)”", (REPOSITORY / "docs/errors.md").read_text(), re.M)
    assert len(quoted) > 30
    assert [x for row in quoted for x in row.split("…") if x.strip() not in joined] == []


def test_the_public_surface_is_listed():
    page = (REPOSITORY / "docs/compatibility.md").read_text()
    headers = (REPOSITORY / "gt_aot/runtime/native/include/gt_aot").glob("[av]*.h")
    names = {x for h in headers for x in re.findall(r"(?i)\bgt_aot_\w+", h.read_text())}
    usage = run(sys.executable, "-m", "gt_aot", "build", "--help").stdout
    names |= {*re.findall(r"--[\w-]+", usage), *(x.replace("_", "-") for x in settings.FORMS)}
    assert {x for x in names if f"`{x}`" not in page} <= {"GT_AOT_ABI_H", "GT_AOT_VIEW_H", "--help"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
