"""The setuptools entrance. `attach` runs for every project, so it must stay cheap."""

from __future__ import annotations

from pathlib import Path
from typing import Any

COMMAND = "build_gt_aot"


def attach(distribution: Any) -> None:
    """Adds our step to `build`, for a project with a `[tool.gt-aot]` table.

    A project's `[tool.setuptools.cmdclass]` replaces `cmdclass` after this has run, and may bring a
    `build` of its own. So we join in where commands are looked up.
    """
    if not _wants_us(Path(distribution.src_root or ".", "pyproject.toml")):
        return
    from gt_aot.setuptools_command import BuildStencils, keep_tag_true

    get_class, get_command = distribution.get_command_class, distribution.get_command_obj

    def get_command_class(name: str) -> Any:
        return (
            distribution.cmdclass.get(name, BuildStencils) if name == COMMAND else get_class(name)
        )

    def get_command_obj(name: str, create: bool = True) -> Any:
        command = get_command(name, create)
        if name == "build" and command and COMMAND not in dict(command.sub_commands):
            command.sub_commands = [*command.sub_commands, (COMMAND, None)]
        if name == "bdist_wheel" and command:
            keep_tag_true(command)
        if name == "build_py" and distribution.packages:
            distribution.packages = _without_builds(distribution.packages)
        return command

    distribution.get_command_class = get_command_class
    distribution.get_command_obj = get_command_obj
    distribution.has_ext_modules = lambda: True  # or the wheel would claim to be pure Python


def _without_builds(packages: list[str]) -> list[str]:
    """A search for packages also finds an in-place build, which belongs in no sdist or wheel."""
    builds = tuple(
        name.removesuffix("_gt_aot") for name in packages if name.endswith(".aot._gt_aot")
    )
    return [name for name in packages if not f"{name}.".startswith(builds)]


def _wants_us(pyproject: Path) -> bool:
    try:
        if b"aot" not in pyproject.read_bytes().lower():
            return False
    except OSError:
        return False
    from gt_aot import settings
    from gt_aot.errors import BuildError

    try:
        document = settings.read_pyproject(pyproject)
    except BuildError:
        return False  # setuptools reports it
    is_wrapped = document.get("build-system", {}).get("build-backend") == "gt_aot.backend"
    return bool(settings.tables_in(document)) and not is_wrapped
