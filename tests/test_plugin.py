"""Real pip and real setuptools. Nothing here reaches a package index, save in the full tier."""

import shutil
import sys
import tarfile
import zipfile
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging import tags

from tests.support import REPOSITORY, Model, run, stencils

pytestmark = pytest.mark.slow

OPS = stencils("""
    @dace.program
    def scale(u: dace.float64[N]):
        u[:] = 3 * u
""")
CHECK = """
import numpy as np
from packed.aot.ops import scale
u = np.ones(4)
scale(u)
print(u.sum())
"""
OFFLINE = ("--no-build-isolation", "--no-deps", "--no-index")


def pip(*arguments, python=sys.executable, **options):
    return run(sys.executable, "-m", "pip", "--python", python, *arguments, **options)


def wheel_of(source, folder, *options, **more):
    run(sys.executable, "-m", "pip", "wheel", *(options or OFFLINE), "-w", folder, source, **more)
    (wheel,) = folder.glob("*.whl")
    return wheel


def environment(folder, *lent):
    """A virtual environment that holds only these packages of ours. Returns its interpreter."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (site,) = folder.glob("lib/*/site-packages")
    for package in lent:
        for path in Path(package.__file__).parent.parent.glob(f"{package.__name__}*"):
            (site / path.name).symlink_to(path)
    return folder / "bin" / "python"


def with_our_dependencies(folder):
    """An environment that sees our packages, but not their .pth files, and so not gt-aot."""
    python = environment(folder)
    (site,) = folder.glob("lib/*/site-packages")
    for path in Path(np.__file__).parent.parent.iterdir():
        if "gt_aot" not in path.name and path.name != "__pycache__":
            (site / path.name).symlink_to(path)
    (folder / "bin" / "ninja").symlink_to(Path(sys.executable).with_name("ninja"))
    return python


@pytest.fixture
def model(tmp_path):
    return Model(tmp_path / "a project", "packed", {"ops.py": OPS})


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """gt-aot's own sources, as a git repository that a build may write to."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("gt_aot", "cmake"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for path in (REPOSITORY / "pyproject.toml", *REPOSITORY.glob("README.md")):
        shutil.copy(path, folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "all"]):
        run("git", *command, cwd=folder)
    return folder


def test_a_wheel_runs_with_numpy_alone_wherever_it_is_moved(model, tmp_path):
    wheel = wheel_of(model.root, tmp_path / "wheels")
    assert "linux" in wheel.name
    assert not model.aot.exists()
    python = environment(tmp_path / "first", np)
    pip("install", "--no-index", wheel, python=python)
    assert list((tmp_path / "first").glob("share/cmake/packed/*.cmake"))
    shutil.rmtree(model.root)
    (tmp_path / "first").rename(tmp_path / "second")
    python = tmp_path / "second" / "bin" / "python"
    assert run(python, "-I", "-c", "import dace", check=False).returncode == 1
    assert run(python, "-I", "-c", CHECK).stdout == "12.0\n"


def test_a_wheel_holds_nothing_of_an_earlier_build_and_equals_that_of_the_sdist(model, tmp_path):
    def built(wheel):
        with zipfile.ZipFile(wheel) as archive:
            return {name: archive.read(name) for name in archive.namelist() if "/aot/" in name}

    model.write("retired_ops.py", OPS)
    model.build()
    assert "packed/aot/retired_ops.py" in built(wheel_of(model.root, tmp_path / "before"))
    (model.folder / "retired_ops.py").unlink()
    from_tree = built(wheel_of(model.root, tmp_path / "after"))
    assert "packed/aot/ops.py" in from_tree
    assert not [name for name, text in from_tree.items() if b"retired_ops" in name.encode() + text]

    run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path / "dist", model.root)
    with tarfile.open(tmp_path / "dist" / "packed-1.0.tar.gz") as archive:
        assert not [name for name in archive.getnames() if "/aot" in name]
    assert built(next((tmp_path / "dist").glob("*.whl"))) == from_tree


@pytest.mark.parametrize("mode", ["lenient", pytest.param("strict", marks=pytest.mark.full)])
def test_an_editable_install_refuses_stale_code(model, tmp_path, mode):
    python = environment(tmp_path / "environment", np)
    install = (sys.executable, "-m", "pip", "install", *OFFLINE, "--prefix", python.parent.parent)
    run(*install, "-C", f"editable_mode={mode}", "-e", model.root)
    assert run(python, "-I", "-c", CHECK).stdout == "12.0\n"
    model.edit("ops.py", "3 * u", "4 * u")
    assert f"gt-aot build '{model.root}'" in run(python, "-I", "-c", CHECK, check=False).stderr
    run(*install, "-C", f"editable_mode={mode}", "-e", model.root)
    assert run(python, "-I", "-c", CHECK).stdout == "16.0\n"


def test_a_project_with_commands_an_extension_and_a_namespace_under_src(tmp_path):
    source = "from lab.packed.native import FACTOR\n" + OPS.replace("3 * u", "FACTOR * u")
    model = Model(tmp_path / "project" / "src", "lab.packed", {"ops.py": source})
    (model.root / "pyproject.toml").unlink()
    model.root = model.root.parent
    (model.root / "native.c").write_text("""
        #include <Python.h>
        static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native"};
        PyMODINIT_FUNC PyInit_native(void) {
          PyObject* module = PyModule_Create(&definition);
          PyModule_AddIntConstant(module, "FACTOR", 5);
          return module;
        }""")
    model.write(
        "../../commands.py",
        """
        import pathlib
        from setuptools.command.build import build

        class Build(build):
            sub_commands = list(build.sub_commands)

            def run(self):
                super().run()
                pathlib.Path(self.build_lib, "own_command_ran.py").touch()
        """,
    )
    more = """
        [tool.setuptools]
        package-dir = { "" = "src" }
        packages = ["lab.packed"]
        cmdclass = { build = "commands.Build" }
        ext-modules = [{ name = "lab.packed.native", sources = ["native.c"] }]
    """
    model.configure({"package": "lab.packed"}, more)
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", tmp_path / "site", model.root)
    code = "import own_command_ran" + CHECK.replace("packed", "lab.packed")
    assert run(sys.executable, "-c", code, cwd=tmp_path / "site").stdout == "20.0\n"


OWN_TAG = """
from setuptools import setup
from setuptools.command.bdist_wheel import bdist_wheel

class Stable(bdist_wheel):
    def get_tag(self):
        return "cp38", "abi3", super().get_tag()[2]

setup(cmdclass={"bdist_wheel": Stable})
"""


@pytest.mark.parametrize(
    ("file", "text"),
    [("setup.cfg", "[bdist_wheel]\npy_limited_api = cp310"), ("setup.py", OWN_TAG)],
    ids=["py_limited_api", "get_tag"],
)
def test_a_wheel_never_claims_the_stable_abi(model, tmp_path, file, text):
    (model.root / file).write_text(text)
    wheel = wheel_of(model.root, tmp_path / "wheels")
    exact = next(iter(tags.cpython_tags()))
    claimed = f"{exact.interpreter}-{exact.abi}-linux_"
    assert wheel.name.startswith(f"packed-1.0-{claimed}")
    with zipfile.ZipFile(wheel) as archive:
        assert f"Tag: {claimed}" in archive.read("packed-1.0.dist-info/WHEEL").decode()


def test_a_project_without_the_table_is_left_alone(model, tmp_path):
    pyproject = model.root / "pyproject.toml"
    pyproject.write_text(pyproject.read_text().replace("[tool.gt-aot]", ""))
    assert wheel_of(model.root, tmp_path / "wheels").name == "packed-1.0-py3-none-any.whl"


def test_a_fault_reaches_pips_user_as_a_message(model, tmp_path):
    model.configure({"stencil": "packed"})
    target = ("--target", tmp_path / "site")
    done = run(sys.executable, "-m", "pip", "install", *OFFLINE, *target, model.root, check=False)
    assert "Did you mean `stencils`?" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_gt_aot_works_outside_its_checkout(checkout, model, tmp_path, monkeypatch, source):
    """Either way it is installed from a wheel, and finds in the cache what the checkout built."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    requirement = f"git+{checkout.as_uri()}"
    if source == "sdist":
        run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "-o", tmp_path, checkout)
        (requirement,) = tmp_path.glob("*.tar.gz")
    python = with_our_dependencies(tmp_path / "an environment")
    run(python, "-m", "pip", "install", *OFFLINE, requirement)
    cmake_dir = Path(run(python.with_name("gt-aot"), "--cmakedir").stdout.strip())
    assert (cmake_dir / "gt_aotConfig.cmake").is_file()
    assert cmake_dir.is_relative_to(tmp_path)
    model.build(env={"PYTHONPATH": checkout})
    shutil.rmtree(model.aot)
    done = run(python, "-m", "pip", "install", "-v", *OFFLINE, model.root)
    assert "0 lowered, 0 compiled" in done.stderr
    assert run(python, "-I", "-c", CHECK).stdout == "12.0\n"


@pytest.mark.full
def test_isolated_builds_offline_from_a_folder_of_wheels(checkout, model, tmp_path):
    wheels = tmp_path / "wheels"
    pins = [f"dace=={metadata.version('dace')}", "setuptools"]
    run(sys.executable, "-m", "pip", "wheel", "-w", wheels, checkout, *pins)
    offline = ("install", "-v", "--no-index", "--find-links", wheels, model.root)
    python = environment(tmp_path / "first")
    pip(*offline, python=python)
    assert run(python, "-I", "-c", CHECK).stdout == "12.0\n"
    assert run(python, "-I", "-c", "import dace", check=False).returncode == 1

    assert "0 lowered, 0 compiled" in pip(*offline, python=environment(tmp_path / "second")).stderr

    model.write("ops.py", "import pytest\n" + OPS)
    error = pip(*offline, python=python, check=False).stderr
    assert "it needs pytest" in error
    assert "[build-system].requires" in error


@pytest.mark.full
def test_a_wheel_runs_with_an_older_numpy_than_built_it(model, tmp_path):
    oldest = "1.26" if sys.version_info < (3, 13) else "2.1"
    python = environment(tmp_path / "environment")
    pip("install", wheel_of(model.root, tmp_path / "wheels"), f"numpy=={oldest}.*", python=python)
    output = run(python, "-I", "-c", CHECK + "print(np.__version__)").stdout
    assert output.startswith(f"12.0\n{oldest}.")


@pytest.mark.full
def test_auditwheel_repairs_a_wheel(model, tmp_path):
    wheel = wheel_of(model.root, tmp_path / "wheels")
    run(sys.executable, "-m", "auditwheel", "repair", "-w", tmp_path / "repaired", wheel)
    (repaired,) = (tmp_path / "repaired").glob("*manylinux*.whl")
    python = environment(tmp_path / "environment", np)
    pip("install", "--no-index", repaired, python=python)
    output = run(python, "-I", "-c", CHECK + "print(open('/proc/self/maps').read())").stdout
    assert output.startswith("12.0\n")
    assert "packed.libs/libgomp" in output
