"""The sub-command of setuptools' `build` that runs the engine."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from setuptools import Command
from setuptools.errors import ExecError

from gt_aot import messages
from gt_aot.backend.wheels import true_tag
from gt_aot.engine.parallel import garbage_collection
from gt_aot.engine.project import Project, recorded_files
from gt_aot.errors import BuildError


def keep_tag_true(bdist_wheel: Any) -> None:
    """Whatever `py_limited_api` or a subclass says."""
    if "get_tag" in vars(bdist_wheel):
        return
    claimed_tag = bdist_wheel.get_tag
    bdist_wheel.get_tag = lambda: true_tag(*claimed_tag())


class BuildStencils(Command):  # type: ignore[misc]
    description = "compile stencils ahead of time, with gt-aot"
    user_options: list[tuple[str, str | None, str]] = []  # noqa: RUF012

    def initialize_options(self) -> None:
        self.build_lib = ""
        self.editable_mode = False
        self._installed: dict[str, str] = {}

    def finalize_options(self) -> None:
        self.build_lib = self.build_lib or self.get_finalized_command("build").build_lib

    def run(self) -> None:
        messages.show(verbosity=self.distribution.verbose - 1)
        garbage_collection.collect_rarely()
        try:
            self._build()
        except BuildError as error:
            raise ExecError(f"gt-aot: {error}") from None

    def get_source_files(self) -> list[str]:
        return list(map(str, recorded_files(Path())))

    def get_outputs(self) -> list[str]:
        return list(self._installed)

    def get_output_mapping(self) -> dict[str, str]:
        return self._installed if self.editable_mode else {}

    def _build(self) -> None:
        from gt_aot import emit
        from gt_aot.engine.build import build
        from gt_aot.engine.outputs.install import InPackage, editable_destination

        project = self._project()
        in_wheel = InPackage(Path(self.build_lib, *project.settings.package.split(".")))
        destination = in_wheel
        if self.editable_mode:
            destination = editable_destination(project, self.distribution.get_name())
        else:
            project.package_folder()
        built = build(project, destination)
        messages.log.info(built.report.summary())
        self._installed = {
            str(in_wheel.folder / path.relative_to(destination.folder)): os.path.relpath(path)
            for path in destination.folder.rglob("*")
            if path.is_file()
        }
        if not self.editable_mode:
            self._add_data_files(emit.forwarding_files(built.model))

    def _project(self) -> Project:
        build_ext = self.get_finalized_command("build_ext")
        names = [extension.name for extension in self.distribution.ext_modules or ()]
        return Project.load(
            Path(self.distribution.src_root or "."),
            name=self.distribution.get_name(),
            version=self.distribution.get_version(),
            package_dir=self.distribution.package_dir,
            extensions={name: Path(build_ext.get_ext_fullpath(name)).absolute() for name in names},
        )

    def _add_data_files(self, files: dict[str, str]) -> None:
        folder = Path(self.get_finalized_command("build").build_temp, "gt-aot")
        data_files = list(self.distribution.data_files or ())
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
            data_files.append((str(Path(name).parent), [str(folder / name)]))
        self.distribution.data_files = data_files
