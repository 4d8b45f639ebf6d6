"""A PEP 517 backend that runs the one named in `[tool.gt-aot]`, and adds the build to its wheel."""

from __future__ import annotations

import contextlib
import pkgutil
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gt_aot import settings
from gt_aot.backend import config, sdists, wheels
from gt_aot.backend.config import ConfigSettings
from gt_aot.errors import BuildError

__all__ = ["build_editable", "build_sdist", "build_wheel"]

_PASSED_ON = (
    "get_requires_for_build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_editable",
    "prepare_metadata_for_build_wheel",
    "prepare_metadata_for_build_editable",
)


def build_wheel(
    wheel_directory: str,
    config_settings: ConfigSettings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _wheel("build_wheel", Path(wheel_directory), config_settings, metadata_directory)


def build_editable(
    wheel_directory: str,
    config_settings: ConfigSettings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _wheel("build_editable", Path(wheel_directory), config_settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: ConfigSettings | None = None) -> str:
    with _reporting(), tempfile.TemporaryDirectory(prefix="gt-aot-") as scratch:
        theirs, _ = config.split(config_settings)
        name = str(_inner().build_sdist(scratch, theirs))
        return _delivered(sdists.completed(Path(scratch, name), Path.cwd()), Path(sdist_directory))


def __getattr__(name: str) -> Callable[..., Any]:
    """An optional hook exists where the other backend has it."""
    if name not in _PASSED_ON:
        raise AttributeError(name)
    with _reporting():
        hook = getattr(_inner(), name)

    def with_requirements(config_settings: ConfigSettings | None = None) -> Any:
        with _reporting():
            return hook(config.split(config_settings)[0])

    def with_metadata(
        metadata_directory: str, config_settings: ConfigSettings | None = None
    ) -> Any:
        with _reporting():
            return hook(metadata_directory, config.split(config_settings)[0])

    return with_requirements if name.startswith("get") else with_metadata


def _wheel(hook: str, folder: Path, given: ConfigSettings | None, metadata: str | None) -> str:
    with _reporting(), tempfile.TemporaryDirectory(prefix="gt-aot-") as scratch:
        theirs, variables = config.split(given)
        if not hasattr(inner := _inner(), hook):
            raise BuildError(f"{inner.__name__} cannot make an editable install.")
        plain = Path(scratch, getattr(inner, hook)(scratch, theirs, metadata)).resolve()
        return _delivered(wheels.with_build(plain, hook == "build_editable", variables), folder)


def _inner() -> Any:
    # The package does not matter here, and its name may be known to that backend alone.
    name = settings.load_own(Path("pyproject.toml"), name="unknown").build_backend
    if name in (None, __name__):
        raise BuildError(
            "[tool.gt-aot] must name the backend that makes the wheel, as in"
            ' `build-backend = "hatchling.build"`.'
        )
    module, _, member = str(name).partition(":")
    try:
        return pkgutil.resolve_name(f"{module}:{member}")  # with no colon, it hides import errors
    except (ImportError, AttributeError, ValueError) as error:
        raise BuildError(
            f"`build-backend` in [tool.gt-aot] names {name}, which cannot be loaded: {error}. Add"
            " its distribution to [build-system].requires."
        ) from None


def _delivered(file: Path, folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.move(file, folder / file.name)
    return file.name


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        sys.exit(f"gt-aot: error: {error}")
