"""A CMake project that builds its own stencils, and has no pyproject.toml."""

import sys

import pytest

from tests.runtime.handmade import write
from tests.support import run, stencils

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(climate VERSION 2.1 LANGUAGES CXX Fortran)
        find_package(gt_aot REQUIRED)
        gt_aot_add_library(physics STENCILS heating PYTHONPATH python SETTINGS [[openmp = false]])
        add_subdirectory(hosts)
    """,
    "hosts/CMakeLists.txt": """
        add_executable(from_cpp host.cpp)
        target_link_libraries(from_cpp PRIVATE physics::stencils)
        add_executable(from_fortran host.f90)
        target_link_libraries(from_fortran PRIVATE physics::fortran)
    """,
    "hosts/host.cpp": """
        #include <cstdio>
        #include <physics/stencils.hpp>
        int main() {
          double t[] = {1};
          physics::heating::warm(gt_aot::view(t, {1}));
          std::printf("%.0f\\n", t[0]);
        }
    """,
    "hosts/host.f90": """
        use physics_heating, only: warm
        double precision :: t(1) = 1
        call warm(t)
        print "(i0)", nint(t)
        end
    """,
    "python/constants.py": "RATE = 2.0\n",
    "python/heating.py": stencils("""
        from constants import RATE

        @dace.program
        def warm(t: dace.float64[N]):
            t += RATE
    """),
    "consumer/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(consumer CXX Fortran)
        find_package(physics 2.0 CONFIG REQUIRED)
        add_subdirectory(../hosts hosts)
    """,
}


def configure(source, build, *options, check=True):
    cmakedir = run(sys.executable, "-m", "gt_aot", "--cmakedir").stdout.strip()
    found = (f"-Dgt_aot_DIR={cmakedir}", f"-Dgt_aot_PYTHON={sys.executable}")
    return run("cmake", "-S", source, "-B", build, "-Werror=dev", *found, *options, check=check)


def outputs(build):
    return [run(build / "hosts" / host).stdout for host in ("from_cpp", "from_fortran")]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_build_edit_and_install(tmp_path, generator):
    source, build, prefix = tmp_path / "a project", tmp_path / "its build", tmp_path / "installed"
    write(source, PROJECT)
    configure(source, build, f"-G{generator}")
    run("cmake", "--build", build)
    assert outputs(build) == ["3\n", "3\n"]
    assert "Building" not in run("cmake", "--build", build).stdout

    (source / "python/constants.py").write_text("RATE = 40.0\n")
    log = run("cmake", "--build", build).stdout
    assert outputs(build) == ["41\n", "41\n"]
    assert log.count("Building") == log.count("Building the stencils of physics") == 1

    run("cmake", "--install", build, "--prefix", prefix)
    build.rename(tmp_path / "gone")
    configure(source / "consumer", build, f"-G{generator}", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    assert outputs(build) == ["41\n", "41\n"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("my-model STENCILS a", "must be a letter followed by"),
        ("physics heating", "expected physics STENCILS"),
        ("physics STENCILS a PYTHONPATH nowhere", "is not a folder"),
    ],
)
def test_a_wrong_call(tmp_path, arguments, words):
    head = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nfind_package(gt_aot REQUIRED)\n"
    write(tmp_path, {"CMakeLists.txt": f"{head}gt_aot_add_library({arguments})"})
    assert words in " ".join(configure(tmp_path, tmp_path / "build", check=False).stderr.split())
