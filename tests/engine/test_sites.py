"""What a cluster brings: mixed CPUs, other compilers, and many ranks on one read-only install."""

import platform
import re
import sys

import numpy as np
import pytest

from tests.support import REPOSITORY, run, stencils

OPS = stencils("""
    @dace.program
    def blend(a: dace.float64[N], b: dace.float64[N], out: dace.float64[N]):
        out[:] = np.sqrt(a * b + a) / (b - 3.0)
""")
CHECK = """
import numpy as np
from site_model.aot.ops import blend
a, b, out = np.random.default_rng(1).random((3, 50_000))
blend(a, b, out)
assert np.array_equal(out, np.sqrt(a * b + a) / (b - 3.0))
mapped = [line for line in open("/proc/self/maps") if "_kernels_" in line]
print(*{line.split("_kernels_")[1].strip() for line in mapped})
"""
HOST = """
#include <site_model/stencils.hpp>
#include <cstdio>
int main() try {
  double a[] = {2}, b[] = {7}, out[1];
  site_model::ops::blend(gt_aot::view(a, {1}), gt_aot::view(b, {1}), gt_aot::view(out, {1}));
  std::printf("%g", out[0]);
} catch (const gt_aot::error& error) {
  std::printf("%s", error.what());
}
"""
LEVELS = {"x86_64": ["x86-64", "x86-64-v2"], "aarch64": ["armv8-a", "armv8.2-a"]}


@pytest.fixture
def model(new_model):
    return new_model({"ops.py": OPS}, package="site_model")


def host(model, prefix):
    (model.root / "host.cpp").write_text(HOST)
    libraries = [f"-L{prefix}/lib", "-lsite_model_stencils", f"-Wl,-rpath,{prefix}/lib"]
    run("c++", "-std=c++17", f"-I{prefix}/include", "host.cpp", *libraries, cwd=model.root)
    return model.root / "a.out"


@pytest.mark.slow
def test_levels_are_lowered_once_and_give_the_same_bits(model):
    model.build()
    levels = LEVELS[platform.machine()]
    assert model.build(env={"GT_AOT_CPU_ARCH": ",".join(reversed(levels))})["lowered"] == []
    files = [re.sub(r"\W", "_", level) + ".so" for level in levels]
    assert model.python(CHECK).stdout.split() == files[-1:]
    assert model.python(CHECK, env={"GT_AOT_USE_CPU": levels[0]}).stdout.split() == files[:1]
    assert (
        "RuntimeError" in model.python(CHECK, env={"GT_AOT_USE_CPU": "native"}, check=False).stderr
    )

    info = run(sys.executable, "-m", "site_model.aot", "--info", cwd=model.root).stdout
    for fact in (*levels, f"numpy: {np.__version__}", "-O3", "site_model/ops.py: "):
        assert fact in info


@pytest.mark.full
def test_each_emulated_cpu_gets_its_level_or_an_error(model):
    model.build(env={"GT_AOT_CPU_ARCH": "x86-64-v2,x86-64-v3"})
    program = host(model, model.prefix)
    for cpu, level in (("Nehalem", "x86_64_v2"), ("Haswell", "x86_64_v3")):
        done = run("qemu-x86_64", "-cpu", cpu, "-E", "LD_DEBUG=files", program)
        assert done.stdout == "1"
        assert set(re.findall(r"_kernels_(\w+)\.so", done.stderr)) == {level}
    refusal = run("qemu-x86_64", "-cpu", "Conroe", program).stdout
    assert "x86-64-v2" in refusal
    assert "sse4" in refusal.lower()


@pytest.mark.full
def test_the_example_and_its_host_cross_built_for_arm_run_under_qemu(tmp_path):
    example = REPOSITORY / "integration" / "shallow_water"
    toolchain = REPOSITORY / "tests" / "engine" / "aarch64.cmake"

    def driver(name, env, *options):
        prefix, build = tmp_path / name, tmp_path / f"{name}_host"
        command = (sys.executable, "-m", "gt_aot", "build", example, "--prefix", prefix)
        run(*command, env=env, cwd=toolchain.parent)
        options += (f"-DCMAKE_PREFIX_PATH={prefix}", "-DWITH_FORTRAN=OFF", "-GNinja")
        run("cmake", "-S", example / "hosts", "-B", build, *options)
        run("cmake", "--build", build)
        return build / "driver_cpp", 16, 3, 10

    run(*driver("here", {}), tmp_path / "here.end")
    env = {"CMAKE_TOOLCHAIN_FILE": toolchain.name, "GT_AOT_CPU_ARCH": "armv8-a,armv8.2-a+sve"}
    on_arm = driver("arm", env, f"-DCMAKE_TOOLCHAIN_FILE={toolchain}")
    emulator = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", "LD_DEBUG=files")
    for cpu, level in (("cortex-a53", "armv8_a"), ("max", "armv8_2_a_sve")):
        done = run(*emulator, "-cpu", cpu, *on_arm, tmp_path / cpu)
        assert set(re.findall(r"_kernels_(\w+)\.so", done.stderr)) == {level}
    assert (tmp_path / "max").read_bytes() == (tmp_path / "cortex-a53").read_bytes()
    expected = np.fromfile(tmp_path / "here.end")
    assert expected.any()
    np.testing.assert_array_equal(np.fromfile(tmp_path / "max"), expected)


@pytest.mark.full
@pytest.mark.parametrize("compiler", ["clang++", "mpicxx", "ccache g++"])
def test_other_compilers(model, tmp_path, compiler):
    env = {"CXX": compiler, "CCACHE_DIR": tmp_path, "CXXFLAGS": "-Werror=invalid-pch"}
    assert model.build(env=env)["compiled"] == ["site_model.ops:blend"]
    assert model.python(CHECK).stdout == "native.so\n"
    # This one starts from the cached header, which another scratch folder made.
    model.edit("ops.py", "3.0", "4.0")
    model.build(env=env)
    assert model.python(CHECK.replace("3.0", "4.0")).stdout == "native.so\n"


@pytest.mark.full
def test_a_compiler_launcher_is_used(model, tmp_path):
    model.build(
        env={
            "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
            "CCACHE_DIR": tmp_path / "ccache",
            "GT_AOT_CACHE_DIR": tmp_path / "cache",
        }
    )
    statistics = run("ccache", "--print-stats", env={"CCACHE_DIR": tmp_path / "ccache"}).stdout
    assert int(re.search(r"^cache_miss\s+(\d+)", statistics, re.MULTILINE)[1]) > 3


@pytest.mark.full
def test_blas_and_lapack_are_linked_where_a_stencil_needs_them(new_model):
    source = stencils("""
        @dace.program
        def product(a: dace.float64[N, N], b: dace.float64[N, N]):
            return a @ b

        @dace.program
        def factor(a: dace.float64[N, N]):
            return np.linalg.cholesky(a)
    """)
    model = new_model({"ops.py": source}, {"blas": "OpenBLAS"})
    model.build()
    a = np.random.default_rng(0).random((9, 9))
    square = model.shims("ops").product(a, a.T.copy())
    np.testing.assert_allclose(square, a @ a.T)
    np.testing.assert_allclose(model.shims("ops").factor(square), np.linalg.cholesky(square))
    assert "libopenblas" in run("readelf", "-d", *model.prefix.glob("lib/*kernels*")).stdout


def touched(model, tmp_path, *launcher):
    """What processes that call `blend` print, and what they do to files."""
    strace = ("strace", "-ff", "-qq", "-e", "%file,flock,fcntl", "-o", tmp_path / "trace")
    done = run(*launcher, *strace, sys.executable, "-B", "-c", CHECK, cwd=model.root)
    lines = [line for path in tmp_path.glob("trace*") for line in path.read_text().splitlines()]
    for path in tmp_path.glob("trace*"):
        path.unlink()
    return done.stdout, lines


@pytest.mark.full
def test_64_ranks_start_from_a_read_only_install_and_write_nothing(model, tmp_path):
    model.build()
    run("chmod", "-R", "a-w", model.folder)
    # mpirun listens on every interface, so it gets a network that has loopback alone.
    alone = ("unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && "$@"', "-")
    mpirun = (*alone, "mpirun", "--allow-run-as-root", "--oversubscribe")
    try:
        output, calls = touched(model, tmp_path, *mpirun, "-n", "64")
    finally:
        run("chmod", "-R", "u+w", model.folder)
    assert output.count("native.so") == 64
    changes = re.compile(r"O_WRONLY|O_RDWR|O_CREAT|SETLK|^(mkdir|rename|unlink|flock|symlink|link)")
    assert [call for call in calls if changes.search(call)] == []


@pytest.mark.full
def test_a_rank_opens_no_more_files_for_stencils_that_it_does_not_use(model, tmp_path):
    def opened():
        model.build()
        calls = touched(model, tmp_path)[1]
        return [call for call in calls if "openat(" in call and "site_model" in call]

    before = opened()
    for index in range(3):
        model.write(f"unused_{index}.py", OPS)
    assert len(opened()) == len(before) > 0


def test_a_rank_keeps_to_the_cores_that_it_was_given(model):
    model.build()
    code = f"""
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
{CHECK.replace("50_000", "2_000_000")}
print(len(os.listdir("/proc/self/task")))
"""
    assert model.python(code, env={"OMP_NUM_THREADS": None}).stdout.split()[-1] == "1"


@pytest.mark.full
def test_gather_instructions_are_off_unless_the_user_asks(new_model):
    pick = stencils("""
        @dace.program
        def pick(u: dace.float64[N], at: dace.int32[N], a: dace.float64[N], b: dace.float64[N]):
            for i in dace.map[0:N]:
                a[i] = a[i] * b[i] + u[at[i]]
    """)
    model = new_model({"ops.py": pick})
    for flags, gathers in ((None, False), ("-mtune-ctrl=use_gather", True)):
        model.build(env={"GT_AOT_CPU_ARCH": "skylake", "CXX": "g++", "CXXFLAGS": flags})
        (library,) = model.aot.rglob("*_kernels_*.so")
        assert ("vgather" in run("objdump", "-d", library).stdout) == gathers
