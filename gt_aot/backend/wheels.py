"""Adds the build to another backend's wheel, and gives that its true tag."""

from __future__ import annotations

import email
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from gt_aot.errors import BuildError


def true_tag(python: str, abi: str, platform: str) -> tuple[str, str, str]:
    """The dispatcher fits one version of CPython, whatever the rest of the wheel would."""
    if abi == "none" or "abi3" in abi:
        python = f"cp{sys.version_info.major}{sys.version_info.minor}"
        abi = python + sys.abiflags
    if platform == "any":
        platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
    return python, abi, platform


def with_build(plain: Path, is_editable: bool, variables: Mapping[str, str]) -> Path:
    """It works in the wheel's folder, and returns the new wheel."""
    unpacked, staged, packed = (plain.with_name(each) for each in ("unpacked", "staged", "packed"))
    _wheel_tool("unpack", "--dest", unpacked, plain)
    (tree,) = unpacked.iterdir()
    for in_place_build in list(tree.rglob("aot/_gt_aot")):
        shutil.rmtree(in_place_build.parent)
    shutil.copytree(tree, staged)  # importing the model may leave files beside it

    # In a process of its own, since the other backend may have imported parts of the model.
    command = [sys.executable, "-m", "gt_aot.backend.staged_build", str(staged), str(tree)]
    command += ["editable"] * is_editable
    if subprocess.run(command, env={**os.environ, **variables}, check=False).returncode:
        raise BuildError("the stencils were not built, so there is no wheel.")

    _retag(next(tree.glob("*.dist-info/WHEEL")))
    packed.mkdir()
    _wheel_tool("pack", "--dest-dir", packed, tree)
    return next(packed.iterdir())


def _retag(file: Path) -> None:
    fields = email.message_from_bytes(file.read_bytes())
    tags = {"-".join(true_tag(*tag.strip().split("-"))) for tag in fields.get_all("Tag", ())}
    del fields["Tag"], fields["Root-Is-Purelib"]
    fields["Root-Is-Purelib"] = "false"
    for tag in sorted(tags):
        fields["Tag"] = tag
    file.write_bytes(fields.as_bytes())


def _wheel_tool(*words: str | Path) -> None:
    command = [sys.executable, "-m", "wheel", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BuildError(f"cannot {words[0]} the wheel: {done.stderr.strip()}")
