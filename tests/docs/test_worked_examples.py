"""Pages that are followed from an empty folder: their files are written, and their commands run."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.docs.pages import blocks
from tests.runtime.handmade import write
from tests.support import run

pytestmark = pytest.mark.slow

COLUMN = '[project]\nname = "column"\nversion = "1"\n[tool.gt-aot]'


@pytest.fixture
def shell(tmp_path):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return lambda script, **more: run("sh", "-ec", script, cwd=tmp_path, env={"PATH": path}, **more)


def write_files(page, folder, pyproject):
    """A block starts with the name of its file."""
    texts = [x for language in ("python", "fortran", "cmake") for x in blocks(page, language)]
    files = {text.split()[1]: text for text in texts}
    packages = {f"{Path(name).parent}/__init__.py": "" for name in files if "/" in name}
    write(folder, {**packages, **files, "pyproject.toml": pyproject})


def exchanges(page):
    """Each command of its terminal sessions, with what that prints."""
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.M)


def test_from_a_python_class_to_a_fortran_program(shell, tmp_path):
    write_files("steps.md", tmp_path, blocks("steps.md", "toml")[0])
    printed = shell("".join(blocks("steps.md", "sh"))).stdout
    assert printed.splitlines()[-1].split() == blocks("steps.md", "text")[0].split()


def test_finding_a_wrong_number(shell, tmp_path):
    write_files("debugging.md", tmp_path, COLUMN)
    shell("gt-aot build")
    for command, shown in exchanges("debugging.md"):
        assert shell(command, check=False).stderr.splitlines()[-1:] == shown.splitlines()


def test_finding_lost_time(shell, tmp_path):
    def without_times(table):
        return sorted(re.sub(r"\d+\.\d+", "", line).split() for line in table.splitlines())

    write_files("profiling.md", tmp_path, COLUMN)
    shell("gt-aot build")
    ((command, shown),) = exchanges("profiling.md")
    assert without_times(shell(command).stderr) == without_times(shown)
