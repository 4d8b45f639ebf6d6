"""Objects and libraries: each from the cache if it is there, else from one step of CMake."""

from __future__ import annotations

import functools
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gt_aot import emit
from gt_aot.engine.cache import digest
from gt_aot.engine.cache.store import Cache, Entry, Kind
from gt_aot.engine.parallel.jobs import CommandError, Jobs
from gt_aot.engine.toolchain import cmake, cpu_levels, detection
from gt_aot.engine.toolchain.cpu_levels import ResolvedLevel
from gt_aot.engine.toolchain.detection import Language, Toolchain
from gt_aot.settings import FpMode, Settings

CPU_HEADER = "#include <gt_aot/kernel/cpu.hpp>\n"
CUDA_HEADER = "#include <gt_aot/kernel/cuda.cuh>\n"
NATIVE_DIR = emit.INCLUDE_DIR.parent

_CAN_PRECOMPILE = ("GNU", "Clang", "IntelLLVM", "ARMClang", "CrayClang")


@dataclass(frozen=True)
class Headers:
    """Another package's include folders, and a hash that stands for them in a cache key."""

    folders: tuple[Path, ...] = ()
    identity: str = ""


@dataclass(frozen=True)
class Flags:
    language: Language = "CXX"
    level: str | None = None
    """A value of `cpu-arch`, or None for the baseline."""
    fp_mode: FpMode = "strict"
    is_kernel: bool = False
    needs: tuple[str, ...] = ()
    """Dependencies, as `cmake/model/dependencies.cmake` names them: `openmp`, `blas`."""
    headers: Headers = Headers()
    macros: tuple[str, ...] = ()
    optimisation: Literal["none", "moderate", "full"] = "full"
    debug: bool = False


@dataclass(frozen=True)
class TranslationUnit:
    """`source` is the absolute path of a runtime source, or the name of one of `files`."""

    source: Path
    flags: Flags
    files: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class ObjectFile:
    content: bytes
    was_compiled: bool


class CompileError(CommandError):
    """The fault lies in one unit, and not in the toolchain."""


class Compiler:
    def __init__(self, settings: Settings, cache: Cache, jobs: Jobs, scratch: Path) -> None:
        self._settings = settings
        self._cache = cache
        self._jobs = jobs
        self._scratch = scratch
        self._file_digest = functools.cache(digest.of_file)

    async def toolchain(self, language: Language) -> Toolchain:
        detect = functools.partial(
            detection.detect, language, self._settings, self._cache, self._jobs
        )
        return await self._jobs.once(("toolchain", language), detect)

    async def level(self, name: str | None) -> ResolvedLevel:
        tools = await self.toolchain("CXX")
        return await self._jobs.once(("level", name), lambda: cpu_levels.resolve(tools, name))

    async def compile(self, unit: TranslationUnit) -> ObjectFile:
        return await self._jobs.once(unit, lambda: self._compile(unit))

    async def is_cached(self, unit: TranslationUnit) -> bool:
        return self._fetch("objects", await self._key(unit)) is not None

    async def _key(self, unit: TranslationUnit) -> str:
        beside = None if unit.files else digest.of_tree(NATIVE_DIR)  # a runtime source may see all
        return digest.of_values(
            await self._identity(unit.flags), beside, str(_place(unit)), unit.files
        )

    async def _compile(self, unit: TranslationUnit) -> ObjectFile:
        key = await self._key(unit)
        if entry := self._fetch("objects", key):
            return ObjectFile(entry.content, was_compiled=False)
        header = await self.precompiled_header(unit.flags) if unit.files else None
        variables = await self._variables(unit.flags)
        try:
            entry = await self._step(
                unit.flags.language,
                {
                    **variables,
                    "GT_AOT_SOURCE": unit.source,
                    "GT_AOT_PRECOMPILED_HEADER": header or "",
                },
                {name: text.encode() for name, text in unit.files},
                f"{_place(unit)} does not compile:",
            )
        except CommandError as error:
            raise CompileError(error.what, error.output) from None
        self._cache.put("objects", key, entry)
        return ObjectFile(entry.content, was_compiled=True)

    async def link(
        self,
        name: str,
        kind: Literal["api", "kernels", "extension"],
        objects: Sequence[ObjectFile],
        language: Language = "CXX",
        needs: Sequence[str] = (),
        exports: str = "",
    ) -> bytes:
        tools = await self.toolchain(language)
        contents = [digest.of_bytes(each.content) for each in objects]
        key = digest.of_values(tools.identity, name, kind, needs, exports, contents)
        if entry := self._fetch("libraries", key):
            return entry.content
        files = {f"{index}.o": each.content for index, each in enumerate(objects)}
        variables: cmake.Variables = {
            "GT_AOT_STEP": "link",
            "GT_AOT_NAME": name,
            "GT_AOT_KIND": kind,
            "GT_AOT_NEEDS": needs,
            "GT_AOT_OBJECTS": [Path(file) for file in files],
            "GT_AOT_EXPORTS": Path("exports.map") if exports else "",
        }
        files["exports.map"] = exports.encode()
        entry = await self._step(language, variables, files, f"{name} does not link:")
        self._cache.put("libraries", key, entry)
        return entry.content

    async def precompiled_header(self, flags: Flags) -> Path | None:
        """The header that CPU kernels with these flags start from, with its .gch beside it."""
        if not flags.is_kernel or flags.language != "CXX" or flags.needs:
            return None
        if (await self.toolchain("CXX")).family not in _CAN_PRECOMPILE:
            return None
        plain = replace(flags, headers=Headers())  # it includes nothing of another package
        return await self._jobs.once(("header", plain), lambda: self._precompile(plain))

    async def _precompile(self, flags: Flags) -> Path:
        # Clang reopens the headers where they were. GCC's file holds all that it needs.
        is_gcc = (await self.toolchain("CXX")).family == "GNU"
        folders = [] if is_gcc else [str(NATIVE_DIR)]
        key = digest.of_values(await self._identity(flags), folders)
        entry = self._fetch("headers", key)
        if entry is None:
            source = cmake.PROJECT_DIR / "precompiled.cpp"
            variables = {**await self._variables(flags), "GT_AOT_SOURCE": source}
            what = "gt-aot's kernel header does not compile. It needs C++20; check CXXFLAGS too:"
            entry = await self._step("CXX", {**variables, "GT_AOT_PRECOMPILE": True}, {}, what)
            self._cache.put("headers", key, entry)
        header = self._scratch / f"{key[:16]}.hpp"
        header.write_text(CPU_HEADER)
        header.with_suffix(".hpp.gch").write_bytes(entry.content)
        return header

    async def _identity(self, flags: Flags) -> str:
        tools = await self.toolchain(flags.language)
        level = await self.level(flags.level) if flags.language == "CXX" else None
        return digest.of_values(
            tools.identity,
            level and (level.flags, level.identity),
            digest.of_tree(emit.INCLUDE_DIR),
            (flags.fp_mode, flags.is_kernel, flags.needs, flags.headers.identity),
            (flags.macros, flags.optimisation, flags.debug),
        )

    async def _variables(self, flags: Flags) -> cmake.Variables:
        is_cpu = flags.language == "CXX"
        return {
            "GT_AOT_STEP": "compile",
            "GT_AOT_INCLUDE_DIR": emit.INCLUDE_DIR,
            "GT_AOT_SYSTEM_INCLUDE_DIRS": flags.headers.folders,
            "GT_AOT_ARCH_FLAGS": (await self.level(flags.level)).flags if is_cpu else (),
            "GT_AOT_FP_MODE": flags.fp_mode,
            "GT_AOT_IS_KERNEL": flags.is_kernel,
            "GT_AOT_MACROS": flags.macros,
            "GT_AOT_OPTIMISATION": flags.optimisation,
            "GT_AOT_DEBUG": flags.debug,
            "GT_AOT_NEEDS": flags.needs,
        }

    def _fetch(self, kind: Kind, key: str) -> Entry | None:
        """An entry holds only while the user's headers that went into it are unchanged."""
        entry = self._cache.get(kind, key)
        headers = entry.metadata["headers"] if entry else {}
        is_fresh = all(self._file_digest(Path(path)) == sha for path, sha in headers.items())
        return entry if is_fresh else None

    async def _step(
        self, language: Language, variables: cmake.Variables, files: Mapping[str, bytes], what: str
    ) -> Entry:
        """A relative `Path` among the variables names one of `files`."""
        tools = await self.toolchain(language)
        async with self._jobs.slot:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            detection = {f"build/{name}": text.encode() for name, text in tools.detection.items()}
            for name, content in {**files, **detection}.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            placed = {name: _within(value, folder) for name, value in variables.items()}
            await cmake.configure(folder / "build", {**tools.variables, **placed}, what)
            product = await cmake.make(folder / "build", what)
            shutil.rmtree(folder)
        own = (self._scratch, NATIVE_DIR.resolve())
        foreign = (path for path in product.headers if not any(map(path.is_relative_to, own)))
        headers = {str(path): self._file_digest(path) for path in foreign}
        return Entry(product.content, {"headers": headers})


def _place(unit: TranslationUnit) -> Path:
    return unit.source.relative_to(NATIVE_DIR) if unit.source.is_absolute() else unit.source


def _within(value: cmake.VariableValue, folder: Path) -> cmake.VariableValue:
    if isinstance(value, str | bool):
        return value
    if isinstance(value, Path):
        return folder / value
    return [folder / item if isinstance(item, Path) else item for item in value]
