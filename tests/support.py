"""Builds small models with the real engine. Ask for the `new_model` fixture to get one.

def test_scale(new_model):
    model = new_model({"ops.py": SOURCE}, {"fp-mode": "fast"})
    model.build()
    model.shims("ops").scale(a, b, 2.0)
"""

import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent

PRELUDE = """\
import dace
import numpy as np

N, M, K = (dace.symbol(name) for name in "NMK")
"""
"""What most stencil modules start with: write `PRELUDE + textwrap.dedent(...)`, or `stencils()`."""


def stencils(source):
    return PRELUDE + textwrap.dedent(source)


def seeds(default):
    """For random programs. GT_AOT_TEST_SEEDS=1000:3000 tries other and more."""
    return range(*map(int, os.environ.get("GT_AOT_TEST_SEEDS", default).split(":")))


def toml(value):
    if isinstance(value, dict):
        entries = (f"{json.dumps(key)} = {toml(item)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def copy_example(test_file, root):
    """The project that the test lies in, less what an earlier build left there."""
    ignore = shutil.ignore_patterns("aot", "build", "*.egg-info", "__pycache__")
    return shutil.copytree(Path(test_file).parent, root, ignore=ignore)


def run(*command, env=None, cwd=None, check=True):
    """`env` is added to ours; None as a value removes a variable."""
    merged = {**os.environ, **(env or {})}
    done = subprocess.run(
        [str(word) for word in command],
        env={name: str(value) for name, value in merged.items() if value is not None},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0 or not check, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def hear_interrupts():
    """For `preexec_fn`: tests that run in a shell's background pass SIGINT on as ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Model:
    """A project in `root`, whose one package is `package`."""

    def __init__(self, root, package, modules, settings=None):
        """`modules` maps file names within the package to their text."""
        self.root = Path(root)
        self.package = package
        self.folder = self.root.joinpath(*package.split("."))
        for name, text in {"__init__.py": "", **modules}.items():
            self.write(name, text)
        self.configure(settings or {})

    @property
    def aot(self):
        return self.folder / "aot"

    @property
    def prefix(self):
        """Where an in-place build has `lib`, `include` and `share`."""
        return self.aot / "_gt_aot"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def configure(self, settings, more=""):
        """Writes pyproject.toml, with `settings` as [tool.gt-aot] and `more` after it."""
        lines = [
            "[build-system]",
            'requires = ["setuptools", "gt-aot"]',
            'build-backend = "setuptools.build_meta"',
            "[project]",
            f"name = {toml(self.package)}",
            'version = "1.0"',
            'dependencies = ["numpy"]',
            "[tool.gt-aot]",
            *(f"{key} = {toml(value)}" for key, value in settings.items()),
            textwrap.dedent(more),
        ]
        (self.root / "pyproject.toml").write_text("\n".join(lines), encoding="utf-8")

    def command(self, *arguments, env=None, check=True, python=sys.executable):
        """Runs `gt-aot` in the project's folder."""
        return run(python, "-m", "gt_aot", *arguments, env=env, cwd=self.root, check=check)

    def build(self, *arguments, env=None, python=sys.executable):
        """Builds in place, and returns the report, with what was printed as `log`."""
        report = self.root / "report.json"
        done = self.command("build", "--report", report, *arguments, env=env, python=python)
        return {**json.loads(report.read_text()), "log": done.stderr}

    def build_error(self, *arguments, env=None, python=sys.executable):
        """What a build that must fail prints."""
        done = self.command("build", *arguments, env=env, check=False, python=python)
        assert done.returncode == 1, done.stderr
        assert "gt-aot: error: " in done.stderr, done.stderr
        return done.stderr

    def shims(self, module=""):
        """Imports `<package>.aot.<module>` here. After a second build, use `python` instead."""
        return self.load(f"aot.{module}".rstrip("."))

    def load(self, module):
        """Imports one of the package's modules here."""
        if str(self.root) not in sys.path:
            sys.path.insert(0, str(self.root))
        importlib.invalidate_caches()
        return importlib.import_module(f"{self.package}.{module}")

    def apply(self, stencil, values, env=None):
        """What `module:name`, which updates one array, makes of `values` in a new interpreter."""
        module, _, name = stencil.partition(":")
        code = f"""
            import numpy
            from {self.package}.aot.{module} import {name} as stencil
            array = numpy.array({values}, float)
            stencil(array)
            print(array.tolist())
        """
        return json.loads(self.python(code, env=env).stdout)

    def python(self, code, env=None, check=True, python=sys.executable):
        """Runs code in a new interpreter that can import the model."""
        return run(python, "-c", textwrap.dedent(code), env=env, cwd=self.root, check=check)
