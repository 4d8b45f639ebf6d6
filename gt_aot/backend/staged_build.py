"""Builds the stencils of an unpacked wheel, and writes the result into a second copy of it."""

from __future__ import annotations

import site
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from gt_aot import emit, messages
from gt_aot.engine.build import build
from gt_aot.engine.outputs.install import InPackage, editable_destination
from gt_aot.engine.parallel import garbage_collection
from gt_aot.engine.project import Project
from gt_aot.errors import BuildError


def main(staged: Path, tree: Path, is_editable: bool) -> None:
    (information,) = staged.glob("*.dist-info")
    distribution = metadata.Distribution.at(information)
    project = Project.load(Path(), name=distribution.name, version=distribution.version)
    project = replace(project, staged=staged)
    if is_editable:
        site.addsitedir(str(staged))  # runs the other backend's .pth files
        destination = editable_destination(project, distribution.name)
    else:
        folders = (staged, *staged.glob("*.data/purelib"), *staged.glob("*.data/platlib"))
        project = replace(project, search_path=folders, locations={})
        destination = InPackage(tree / project.package_folder().relative_to(staged))
    built = build(project, destination)
    messages.log.info(built.report.summary())

    if is_editable:
        files = _finder_files(project.settings.package, destination.folder)
    else:
        forwarding = emit.forwarding_files(built.model).items()
        files = {f"{information.stem}.data/data/{name}": text for name, text in forwarding}
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text, encoding="utf-8")


def _finder_files(package: str, folder: Path) -> dict[str, str]:
    module = f"_gt_aot_editable_{emit.c_prefix(package)}"
    arguments = ascii((f"{package}.aot", str(folder)))
    return {
        f"{module}.py": Path(__file__).with_name("editable_finder.py").read_text(encoding="utf-8"),
        f"{module}.pth": f"import {module}; {module}.install{arguments}\n",
    }


if __name__ == "__main__":
    messages.show(0)
    garbage_collection.collect_rarely()
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), is_editable=len(sys.argv) > 3)
    except BuildError as error:
        messages.log.error("%s", error)
        sys.exit(1)
