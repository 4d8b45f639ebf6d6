"""A DaCe model runs its own programs prebuilt, under `activate()` and `--run`."""

import os
import sys
import textwrap

import pytest

from tests.support import run, stencils

OPS = stencils("""
    import os

    FACTOR = float(os.environ.get("FACTOR", 2))
    WEIGHTS = np.array([1.0, 10.0])
    REAL = getattr(dace, os.environ.get("REAL", "float64"))

    @dace.program
    def weighted(a: REAL[N]):
        return a * WEIGHTS[1]

    @dace.program
    def scale(a: REAL[N], offset: dace.float64 = 1.0):
        a[:] = FACTOR * weighted(a) + offset

    class Planet:
        __slots__ = ("radius",)

        def __init__(self, radius):
            self.radius = radius

    PLANETS = {"earth": Planet(float(os.environ.get("RADIUS", 6)))}

    @dace.program
    def to_length(a: dace.float64[N]):
        a *= PLANETS["earth"].radius

    @dace.program
    def unbuilt(a: dace.float64[N]):
        a += 1.0
""")
START = "import numpy as np\nfrom active_model import ops\na = np.ones(2)\n"
NO_COMPILER = {"PATH": os.devnull}


@pytest.fixture(scope="module")
def model(new_model):
    built = new_model({"ops.py": OPS}, {"exclude": ["*:unbuilt"]}, "active_model")
    built.build()
    return built


def activated(model, code, *options, env=NO_COMPILER, check=True):
    prefix = (sys.executable, "-m", "active_model.aot", "--run", *options, "--")
    command = (sys.executable, "-c", START + textwrap.dedent(code))
    return run(*prefix, *command, env=env, cwd=model.root, check=check)


def test_a_script_runs_unchanged_with_no_compiler(model):
    code = "ops.scale(a); ops.scale.compile()(a, offset=0.0); print(a, ops.weighted(a))"
    assert activated(model, code).stdout == "[420. 420.] [4200. 4200.]\n"
    assert not (model.root / ".dacecache").exists()


def test_a_script_in_another_folder_finds_a_build_in_place(model, tmp_path):
    (tmp_path / "script.py").write_text(START + "ops.scale(a); print(a)")
    command = ("-m", "active_model.aot", "--run", "--", sys.executable, tmp_path / "script.py")
    assert run(sys.executable, *command, cwd=model.root).stdout == "[21. 21.]\n"


def test_activate_after_the_model_is_imported(model):
    code = START + "import active_model.aot; active_model.aot.activate(); ops.scale(a); print(a)"
    assert model.python(code, env=NO_COMPILER).stdout == "[21. 21.]\n"


@pytest.mark.parametrize(
    ("change", "env"),
    [
        ("", {"FACTOR": "3"}),
        ("", {"REAL": "float32"}),
        ("ops.scale(a); ops.FACTOR = 3.0", {}),
        ("ops.scale(a); ops.WEIGHTS[1] = 5.0", {}),
        ("ops.scale(a); ops.weighted = ops.unbuilt", {}),
    ],
)
def test_a_program_that_differs_is_refused(model, change, env):
    done = activated(model, f"{change}\nops.scale(a)", env={**NO_COMPILER, **env}, check=False)
    assert "RuntimeError: active_model.ops:scale is not what was built" in done.stderr


def test_the_slots_of_a_constant_count(model):
    assert activated(model, "ops.to_length(a); print(a)").stdout == "[6. 6.]\n"
    done = activated(model, "ops.to_length(a)", env={"RADIUS": 7}, check=False)
    assert "to_length is not what was built" in done.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("ops.unbuilt(a)", "active_model.ops:unbuilt was not built into active_model"),
        ("ops.scale.to_sdfg().compile()", "would be compiled"),
    ],
)
def test_nothing_compiles(model, call, cause):
    error = activated(model, call, check=False).stderr
    assert cause in error and "--missing jit" in error


@pytest.mark.slow
def test_a_missing_program_may_go_to_the_jit(model, tmp_path):
    code = "ops.unbuilt(a); ops.unbuilt(a); ops.scale(a); print(a)"
    done = activated(model, code, "--missing", "jit", env={"DACE_default_build_folder": tmp_path})
    assert done.stdout == "[61. 61.]\n"
    assert done.stderr.count("It goes to its own JIT") == 1


def test_two_packages_a_child_process_and_the_users_sitecustomize(model, new_model, tmp_path):
    other = new_model({}, {"stencils": ["active_model.ops:unbuilt"]}, "active_overlay")
    search = {"PYTHONPATH": os.pathsep.join(map(str, (model.root, other.root, tmp_path)))}
    other.build(env=search)
    (tmp_path / "sitecustomize.py").write_text("import os; os.environ['OWN'] = 'ran'")
    (tmp_path / "child.py").write_text(
        START + "ops.unbuilt(a); ops.scale(a); import os; print(a, os.environ['OWN']); exit(7)"
    )
    both = [(sys.executable, "-m", f"{x.package}.aot", "--run", "--") for x in (model, other)]
    shell = ("/bin/sh", "-c", 'unset OWN; "$0" child.py', sys.executable)
    done = run(*both[0], *both[1], *shell, env={**search, **NO_COMPILER}, cwd=tmp_path, check=False)
    assert (done.stdout, done.returncode) == ("[41. 41.] ran\n", 7), done.stderr


@pytest.mark.parametrize("words", [["--run"], ["--missing", "jit"], ["--run", "--", "/no/such"]])
def test_wrong_usage(model, words):
    done = run(sys.executable, "-m", "active_model.aot", *words, cwd=model.root, check=False)
    assert done.returncode and "Traceback" not in done.stderr
    assert "--run [--missing jit] -- COMMAND" in done.stderr or "cannot run /no/such" in done.stderr
