"""How a host's build finds an installed model."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from gt_aot import emit
from tests.runtime import handmade
from tests.support import run

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The model as a wheel installs it, far from where it was built."""
    root = tmp_path_factory.mktemp("an [env]")
    packages = root / "lib/python3.11/site-packages"
    shutil.copytree(handmade.shared_root(tmp_path_factory) / "hand", packages / "hand")
    handmade.write(root, emit.forwarding_files(handmade.MODEL))
    return root


def ask(environment, option):
    packages = environment / "lib/python3.11/site-packages"
    return run(sys.executable, "-m", "hand.aot", option, cwd=packages).stdout.strip()


def configure(folder, text, *options, check=True):
    (folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.20)\n{text}")
    return run("cmake", "-S", folder, "-B", folder / "build", "-Werror=dev", *options, check=check)


def test_three_languages_link_through_cmakedir(environment, tmp_path):
    project = f"""
        project(host C CXX)
        set(CMAKE_CXX_STANDARD 11)
        find_package(hand 1.4 CONFIG REQUIRED)
        find_package(hand CONFIG REQUIRED)
        enable_language(Fortran)
        foreach(kind c cpp f90)
          add_executable(${{kind}} "{PROGRAMS}/calls.${{kind}}")
        endforeach()
        target_link_libraries(c PRIVATE hand::stencils pthread)
        target_link_libraries(cpp PRIVATE hand::stencils)
        target_link_libraries(f90 PRIVATE hand::fortran)
    """
    configure(tmp_path, project, "-GNinja", f"-Dhand_DIR={ask(environment, '--cmakedir')}")
    run("cmake", "--build", tmp_path / "build")
    for host in ("c", "cpp", "f90"):
        assert run(tmp_path / "build" / host).stdout == "passed\n"
        assert "python" not in run("ldd", tmp_path / "build" / host).stdout.replace(
            "python3.11/", ""
        )


def test_a_fortran_project_finds_it_from_the_environment_under_make(environment, tmp_path):
    project = f"""
        project(host Fortran)
        find_package(hand CONFIG REQUIRED)
        add_executable(host "{PROGRAMS}/calls.f90")
        target_link_libraries(host PRIVATE hand::fortran)
    """
    configure(tmp_path, project, "-GUnix Makefiles", f"-DCMAKE_PREFIX_PATH={environment}")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/host").stdout == "passed\n"


@pytest.mark.parametrize(
    ("wanted", "served"),
    [
        ("1.0", True),
        ("1.4.2 EXACT", True),
        ("0.5...1.4.2", True),
        ("1.4 EXACT", False),
        ("1.5", False),
        ("0.9", False),
        ("1...<1.4.2", False),
    ],
)
def test_versions(environment, tmp_path, wanted, served):
    project = f"project(host NONE)\nfind_package(hand {wanted} CONFIG REQUIRED)"
    done = configure(tmp_path, project, f"-DCMAKE_PREFIX_PATH={environment}", check=False)
    assert (done.returncode == 0) == served, done.stderr


def test_pkg_config(environment, tmp_path):
    path = {"PKG_CONFIG_PATH": ask(environment, "--pkgconfigdir")}
    assert run("pkg-config", "--modversion", "hand", env=path).stdout == "1.4.2\n"
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "hand", env=path).stdout)
    run("cc", PROGRAMS / "calls.c", *flags, "-pthread", "-o", tmp_path / "host")
    assert run(tmp_path / "host").stdout == "passed\n"
