"""A project's steps: each from its trace, which must be current, and the model's signatures."""

from __future__ import annotations

import importlib.machinery
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from gt_aot import emit
from gt_aot.engine.cache import digest
from gt_aot.engine.project import Project
from gt_aot.errors import BuildError
from gt_aot.frontends.steps import trace
from gt_aot.frontends.steps.trace import RECORD_AGAIN, Trace
from gt_aot.runtime.python.step_paths import source_digest
from gt_aot.signature import Signature
from gt_aot.step import Step

_WITHOUT = "If the run needs the build, make one without steps first: `gt-aot build --no-steps`."


def read_traces(project: Project) -> tuple[dict[str, Trace], dict[Path, str]]:
    """With the files that they depend on, as `freshness` records those. It imports nothing."""
    traces, files = {}, {}
    for name, settings in project.settings.steps:
        file = trace.file_of(project.root, name)
        if not file.exists():
            raise BuildError(
                f"the step {name} has no trace, {file}. Run `gt-aot record -- COMMAND`, with a"
                f" command that calls {settings.function}. {_WITHOUT}"
            )
        traces[name] = read = trace.read(file)
        if read.settings != settings:
            cause = "its `function` or `host-calls` in [tool.gt-aot] have changed"
            raise BuildError(f"{file} is stale: {cause}. {RECORD_AGAIN} {_WITHOUT}")
        for module, expected in read.sources.items():
            source = _source_of(module, project)
            if source is None or source_digest(source) != expected:
                cause = f"{source} has changed" if source else f"there is no module {module}"
                raise BuildError(f"{file} is stale: {cause}. {RECORD_AGAIN} {_WITHOUT}")
            files[source] = digest.of_file(source) or ""
        files[file] = digest.of_file(file) or ""
    return traces, files


def link(package: str, traces: Mapping[str, Trace], built: Sequence[Signature]) -> list[Step]:
    if not traces:
        return []
    from gt_aot.frontends.steps import linking  # it imports NetworkX

    shims = {emit.shim_name(package, each): each for each in built}
    return [linking.link(name, each, shims) for name, each in traces.items()]


def _source_of(module: str, project: Project) -> Path | None:
    """Where the model's own import would find it."""
    folders, origin, name = [*map(str, project.search_path), *sys.path], None, ""
    for part in module.split("."):
        name = f"{name}.{part}".lstrip(".")
        if known := project.locations.get(name):
            folders, origin = [str(known.parent)], str(known)
            continue
        spec = importlib.machinery.PathFinder.find_spec(part, folders)
        others = (x.find_spec(name, None) for x in sys.meta_path if name == part)  # an editable one
        if not (spec := spec or next(filter(None, others), None)):
            return None
        locations = spec.submodule_search_locations
        folders, origin = list(getattr(locations, "_path", locations) or ()), spec.origin
    return Path(origin).resolve() if origin else None
