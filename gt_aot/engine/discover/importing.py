"""Imports a model from its sources as they are now, and notes the files behind each module."""

from __future__ import annotations

import ast
import contextlib
import importlib
import importlib.util
import linecache
import os
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

from gt_aot.engine.cache import digest, function_source, known_libraries
from gt_aot.engine.discover.file_access import FileAccess, is_installed
from gt_aot.engine.discover.mutations import Mutations
from gt_aot.engine.project import Project
from gt_aot.errors import BuildError, VersionError
from gt_aot.runtime.python import freshness


class Importer:
    """A finder for `sys.meta_path`. It watches every module that is not an installed one."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._files: defaultdict[str, dict[Path, str]] = defaultdict(dict)
        self._imports: defaultdict[str, set[str]] = defaultdict(set)
        self._missing: dict[str, dict[Path, str]] = {}
        self._launch_folder = Path(sys.path[0]).absolute()
        self._running: list[str] = []
        self._file_access = FileAccess(project.root, _is_watched)
        self.mutations = Mutations()

    @contextlib.contextmanager
    def installed(self) -> Iterator[Importer]:
        before = sys.path[:]
        sys.path[:0] = map(str, self.project.search_path)
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)
        try:
            yield self
        finally:
            sys.meta_path.remove(self)
            sys.path[:] = before

    def load(self, name: str) -> ModuleType:
        try:
            return importlib.import_module(name)
        except VersionError:
            raise
        except (Exception, SystemExit) as error:
            raise BuildError(self._explain(name, error)) from None

    def is_missing(self, name: str) -> bool:
        try:
            return importlib.util.find_spec(name) is None
        except ModuleNotFoundError:
            return True

    def imported_by(self, *modules: str) -> set[str]:
        """These modules and all that they import, as far as watched modules tell."""
        pending, reached = list(modules), set[str]()
        while pending:
            name = pending.pop()
            if name and name not in reached:
                reached.add(name)
                pending += [name.rpartition(".")[0], *self._imports.get(name, ())]
        return reached

    def files_behind(self, modules: Iterable[str]) -> dict[Path, str]:
        """Each path that these modules were made from, in the state that they found it in."""
        reached = self.imported_by(*modules)
        if "importlib" in reached:  # it may have fetched any module by a computed name
            reached.update(self._files)
        states = [
            (path, state)
            for noted in (self._files, self._missing)
            for name in reached.intersection(noted)
            for path, state in noted[name].items()
        ]
        return dict(sorted(states, key=lambda each: each[1]))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if f"{name}.".startswith(f"{self.project.settings.package}.aot."):
            return ModuleSpec(name, _UnbuiltLoader(), is_package=True)  # type: ignore[arg-type]
        if known_libraries.is_third_party(name) or name.partition(".")[0] == "gt_aot":
            return None
        if location := self.project.locations.get(name):
            spec = importlib.util.spec_from_file_location(name, location)
        else:
            others = (finder for finder in sys.meta_path if finder is not self)
            spec = next(
                filter(None, (other.find_spec(name, path, target) for other in others)), None
            )
        if spec and spec.origin and _loads_plain_source(spec) and not is_installed(spec.origin):
            spec.loader = _WatchedLoader(name, spec.origin, self)
        if spec is None:
            self._note_missing(name, path)
        return spec

    def note_source(self, name: str, file: Path, content: bytes, tree: ast.Module) -> None:
        is_version = file in self.project.version_files
        self._files[name][file] = freshness.PRESENT if is_version else digest.of_bytes(content)
        package = name if file.stem == "__init__" else name.rpartition(".")[0]
        for imported in function_source.imported_names(tree):
            with contextlib.suppress(ImportError):
                self._imports[name].add(importlib.util.resolve_name(imported, package))

    @contextlib.contextmanager
    def running(self, name: str, module: ModuleType) -> Iterator[None]:
        importer = self._running[-1] if self._running else None
        if importer:
            self._imports[importer].add(name)
        self.mutations.attribute_to(importer)
        self._running.append(name)
        try:
            with self._file_access.noted_in(self._files[name]):
                yield
        finally:
            self._running.pop()
            self.mutations.attribute_to(name)
        self.mutations.watch(name, module)

    def forget_mutations(self) -> None:
        """Unloads each module that made a mutation, or may have seen one."""
        involved = {name for each in self.mutations.found for name in (each.by, each.owner)}
        involved.add("importlib")  # which may fetch any module by a computed name
        forgotten = {name for name in self._files if self.imported_by(name) & involved}
        prefixes = tuple(f"{name}." for name in forgotten)
        for name in sorted(name for name in sys.modules if f"{name}.".startswith(prefixes)):
            parent, _, member = name.rpartition(".")
            module = sys.modules.pop(name)
            holder = vars(sys.modules[parent]) if parent in sys.modules else {}
            if holder.get(member) is module:
                del holder[member]
        self.mutations.restore_environment()
        self.mutations = Mutations()

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_change = event in ("os.putenv", "os.unsetenv") and self._running
        if is_change and _is_asked_by_watched_module():
            name, value = (*map(os.fsdecode, arguments), None)[:2]
            if os.environ.get(str(name)) != value:
                self.mutations.note_variable(str(name), self._running[-1])

    def _note_missing(self, name: str, path: Sequence[str] | None) -> None:
        """An optional module, such as `local_settings`, becomes a source when it appears."""
        if self._running:
            if not _is_asked_by_watched_module():
                return
            self._imports[self._running[-1]].add(name)
        stem = name.rpartition(".")[2]
        folders = [Path(each).absolute() for each in (sys.path if path is None else path)]
        if path is None and self._launch_folder not in self.project.search_path:
            # It is on the path by chance, and may be the folder that a host is built in.
            folders = [each for each in folders if each != self._launch_folder]
        self._missing[name] = {
            candidate: freshness.ABSENT
            for folder in folders
            if not is_installed(f"{folder}/") and os.access(folder, os.X_OK)
            for candidate in (folder / f"{stem}.py", folder / stem)
            if not freshness.exists(candidate)
        }

    def _explain(self, name: str, error: BaseException) -> str:
        watched = {str(path) for files in self._files.values() for path in files}
        frames = traceback.extract_tb(error.__traceback__)
        places = [
            f"{frame.filename}:{frame.lineno}: " for frame in frames if frame.filename in watched
        ]
        place = places[-1] if places else ""
        if isinstance(error, SyntaxError):
            return f"{error.filename}:{error.lineno}: cannot import {name}: {error.msg}"
        if not isinstance(error, ModuleNotFoundError) or not error.name:
            return (
                f"{place}cannot import {name}: {type(error).__name__}: {error}\n"
                f'Fix it or, if it holds no stencils, add "{name}" to `exclude` in [tool.gt-aot].'
            )
        if f"{name}.".startswith(f"{error.name}."):
            return (
                f"there is no module {error.name}. Check `stencils` and `package` in [tool.gt-aot];"
                " a module of another project belongs in [build-system].requires."
            )
        if error.name.partition(".")[0] == name.partition(".")[0]:
            return (
                f"{place}cannot import {name}: {error.name} is not among the sources. If the build"
                " backend makes it, as it may a version file or an extension, run"
                " `pip install -e .` first."
            )
        return (
            f"{place}cannot import {name}: it needs {error.name}, which the build does not have.\n"
            "Add its distribution to [build-system].requires, or install it for a build without"
            " isolation."
        )


class _WatchedLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def get_code(self, fullname: str) -> CodeType:
        """Never from a .pyc file, which misses an edit of the same size within the same second."""
        content = self.get_data(self.path)
        tree = ast.parse(content, self.path)
        self._importer.note_source(fullname, Path(self.path).absolute(), content, tree)
        # The frontends then see this very text, even if the file is saved again during the build.
        lines = [f"{line}\n" for line in importlib.util.decode_source(content).split("\n")]
        linecache.cache[self.path] = (len(content), None, lines, self.path)
        return compile(tree, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        with self._importer.running(self.name, module):
            super().exec_module(module)


class _UnbuiltLoader:
    """Stands in for `<package>.aot`, which a model may import though this build is to make it."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def member(name: str) -> _Unbuilt:
            if name.startswith("__"):
                raise AttributeError(name)
            return _Unbuilt(f"{module.__name__}.{name}")

        vars(module).update(__getattr__=member, gt4py_backend=lambda device="cpu": None)


class _Unbuilt:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> _Unbuilt:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Unbuilt(f"{self._name}.{name}")

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise RuntimeError(f"{self._name} is called before it is built. Call it from a function.")


def _loads_plain_source(spec: ModuleSpec) -> bool:
    """The backends of editable installs have loaders of their own, which only add resources."""
    kind = type(spec.loader)
    is_editable = "editable" in kind.__module__ and str(spec.origin).endswith(".py")
    return kind is SourceFileLoader or is_editable


def _is_watched(frame: FrameType) -> bool:
    return isinstance(frame.f_globals.get("__loader__"), _WatchedLoader)


def _is_asked_by_watched_module() -> bool:
    """And not by a library that the module imports."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((_is_watched(each) for each in frames if each.f_code.co_name == "<module>"), False)
