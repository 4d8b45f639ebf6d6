"""`gt-aot record --compile`: builds stencils as the run notes them, and answers its requests.

Each round builds all that is wanted by then into a small package of its own. Its lowerings and
objects have the keys that the project's next build asks the cache for.
"""

from __future__ import annotations

import contextlib
import json
import logging
import os
import sysconfig
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gt_aot import settings
from gt_aot.engine.build import build_found, build_runtime
from gt_aot.engine.discover import stencils
from gt_aot.engine.discover.found import FoundStencil
from gt_aot.engine.discover.importing import Importer
from gt_aot.engine.outputs.install import InPackage
from gt_aot.engine.project import Project
from gt_aot.engine.recording.record import Fact, Record
from gt_aot.engine.session import open_session
from gt_aot.errors import BuildError

log = logging.getLogger(__name__)

_OF_A_LAUNCHER = ("OMPI_", "PMI_", "PMIX_", "PALS_", "HYDI_")
"""A model may start MPI as it is imported. This process must not take a rank's place then."""


class Builder:
    def __init__(self, scratch: Path) -> None:
        self._scratch, root = scratch, scratch.parent
        self._project = Project.load(root).without_steps()
        self._own = replace(settings.load_own(root / "pyproject.toml"), steps=())
        self._record = Record(settings.read_recorded(root / settings.RECORDED_FILE))
        self._importer = Importer(self._project)
        self._is_prepared = False
        self._built: set[tuple[str, str | None]] = set()
        self._packages = defaultdict[str, list[str]](list)
        self._errors: dict[str, str] = {}
        python, node = sysconfig.get_config_var("SOABI"), os.uname().nodename
        self._publish("builder.json", python=python, node=node, id=os.getpid())

    @contextlib.contextmanager
    def ready(self) -> Iterator[None]:
        for name in [each for each in os.environ if each.startswith(_OF_A_LAUNCHER)]:
            del os.environ[name]
        with self._importer.installed():
            with open_session(self._project, self._importer) as session:
                build_runtime(session)  # while the model is being imported
            yield

    def serve(self, facts: Sequence[Fact]) -> None:
        self._record.add(facts)
        needed = [x["stencil"] for x in facts if x.get("is_needed")]
        needed += [x["name"] for x in facts if "request" in x and x["name"] not in self._packages]
        if needed:
            self._build(list(dict.fromkeys(needed)))
        for request in (each for each in facts if "request" in each):
            if error := self._errors.get(request["name"]):
                self._publish(request["request"], error=error)
            else:
                self._publish(request["request"], packages=self._packages[request["name"]])

    def _build(self, names: list[str]) -> None:
        self._publish_text(settings.RECORDED_FILE, self._record.as_toml())
        recorded = settings.read_recorded(self._scratch / settings.RECORDED_FILE)
        self._project = replace(self._project, settings=settings.with_recorded(self._own, recorded))
        wanted: dict[str, list[FoundStencil]] = {}
        for name in names:
            with self._blaming(name):
                found = self._find(name)
                if new := [x for x in found if (x.name, x.fingerprint.key) not in self._built]:
                    wanted[name] = new
        if len(wanted) > 1:
            with contextlib.suppress(BuildError):  # then one by one, to see whose fault it is
                self._install(wanted)
                return
        for name, found in wanted.items():
            with self._blaming(name):
                self._install({name: found})

    def _find(self, name: str) -> list[FoundStencil]:
        chosen = self._project.settings
        if any(settings.matches(pattern, name) for pattern in chosen.exclude):
            raise BuildError("`exclude` in [tool.gt-aot] leaves it out.")
        if not self._is_prepared:
            stencils.prepare(chosen, self._importer)
            self._is_prepared = True
        return stencils.find_named(name, chosen, self._importer)

    def _install(self, wanted: dict[str, list[FoundStencil]]) -> None:
        found = [each for variants in wanted.values() for each in variants]
        package = f"recorded_{len(self._built)}_{self._scratch.name.rpartition('-')[2]}"
        project = replace(self._project, settings=replace(self._project.settings, package=package))
        (folder := self._scratch / "builds" / package).mkdir(parents=True, exist_ok=True)
        with open_session(self._project, self._importer) as session:
            build_found(session, project, found, InPackage(folder), {}, for_one_run=True)
        self._built.update((each.name, each.fingerprint.key) for each in found)
        for name in wanted:
            self._packages[name].insert(0, package)
        log.debug("built %s", ", ".join(wanted))

    @contextlib.contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        """The model hears of it if it calls that stencil."""
        self._errors.pop(name, None)
        try:
            yield
        except BuildError as error:
            self._errors[name] = f"{name} cannot be built: {error}"

    def _publish(self, name: str, **content: object) -> None:
        self._publish_text(name, json.dumps(content))

    def _publish_text(self, name: str, text: str) -> None:
        (draft := self._scratch / "draft").write_text(text, encoding="utf-8")
        draft.replace(self._scratch / name)
