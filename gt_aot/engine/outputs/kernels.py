"""The kernel libraries: one for each CPU level and one for CUDA, compiled batch by batch."""

from __future__ import annotations

import asyncio
import dataclasses
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from gt_aot import emit, frontends
from gt_aot.engine.cache import digest, known_libraries
from gt_aot.engine.discover.found import FoundStencil
from gt_aot.engine.parallel import batches
from gt_aot.engine.parallel.jobs import CommandError
from gt_aot.engine.parallel.lowerings import Lowerings
from gt_aot.engine.report import Report
from gt_aot.engine.toolchain.compiler import (
    CPU_HEADER,
    CUDA_HEADER,
    NATIVE_DIR,
    CompileError,
    Compiler,
    Flags,
    Headers,
    ObjectFile,
    TranslationUnit,
)
from gt_aot.settings import Settings
from gt_aot.stencil import Kernel

CUDA = "cuda"
"""A `level` names one kernel library. It is a value of `cpu-arch`, or this."""

_CPU_CAPACITY = 4
"""Smaller than CUDA's: a precompiled header makes a unit cheap, and an edit recompiles a unit."""

Batch = Sequence[FoundStencil]
_Member = tuple[FoundStencil, Kernel]


def weight(found: FoundStencil) -> int:
    """An estimate of its build time that no edit changes, so that batches stay the same."""
    return frontends.traits_of(found.stencil).build_cost


def split(stencils: Sequence[FoundStencil]) -> list[list[FoundStencil]]:
    def kind(found: FoundStencil) -> tuple[object, ...]:
        return found.fp_mode, found.options.targets, bool(found.options.debug)

    return batches.stable_batches(stencils, lambda each: each.name, weight, kind)


def levels_of(stencils: Sequence[FoundStencil], settings: Settings) -> list[str]:
    return levels_for({x for found in stencils for x in found.options.targets}, settings)


def levels_for(targets: Collection[str], settings: Settings) -> list[str]:
    levels = list(settings.cpu_arch) if "cpu" in targets else []
    if "cuda" in targets:
        levels.append(CUDA)
    return levels


def runtime_units(level: str, settings: Settings) -> Iterator[TranslationUnit]:
    """What every kernel library holds, whatever the stencils."""
    flags = _flags(level)
    if level != CUDA and settings.openmp:
        flags = dataclasses.replace(flags, needs=("openmp",))
    for source in sorted((NATIVE_DIR / "kernel").glob("*.cu" if level == CUDA else "*.cpp")):
        yield TranslationUnit(source, flags)
    if level == CUDA and settings.steps:
        yield TranslationUnit(emit.STEP_DEVICE_SOURCE, flags)


async def precompiled_header(level: str, settings: Settings, compiler: Compiler) -> None:
    await compiler.precompiled_header(dataclasses.replace(_flags(level), fp_mode=settings.fp_mode))


class KernelCompiler:
    def __init__(
        self,
        settings: Settings,
        lowerings: Lowerings,
        compiler: Compiler,
        report: Report,
        one_by_one: bool = False,
    ) -> None:
        self._one_by_one = one_by_one
        self._settings = settings
        self._lowerings = lowerings
        self._compiler = compiler
        self._report = report

    async def library(self, level: str, every_batch: Sequence[Batch]) -> bytes:
        compiled, runtime = await asyncio.gather(
            asyncio.gather(*(self.objects(level, batch) for batch in every_batch)),
            asyncio.gather(*map(self._compiler.compile, runtime_units(level, self._settings))),
        )
        lowered = (await self._lowerings.all()).values()
        own = [x for each in lowered for x in each.kernels if x.target == _target(level)]
        runtime += await asyncio.gather(*map(self._compiler.compile, _elementary_units(level, own)))
        needs: list[str] = sorted({library for kernel in own for library in kernel.libraries})
        if level != CUDA:
            needs.append("system")
            if self._settings.openmp:
                needs.append("openmp")
        return await self._compiler.link(
            emit.kernel_library(self._settings.package, level),
            "kernels",
            [*runtime, *(each for objects in compiled for each in objects)],
            _flags(level).language,
            needs,
        )

    async def objects(self, level: str, batch: Batch) -> list[ObjectFile]:
        if _target(level) not in batch[0].options.targets:
            return []
        capacity = batches.CAPACITY if level == CUDA else _CPU_CAPACITY
        parts = batches.stable_batches(batch, lambda each: each.name, weight, capacity=capacity)
        compiled = await asyncio.gather(*(self._once_lowered(level, part) for part in parts))
        return [each for objects in compiled for each in objects]

    async def _once_lowered(self, level: str, batch: Batch) -> list[ObjectFile]:
        debug = bool(batch[0].options.debug)
        flags = dataclasses.replace(_flags(level), fp_mode=batch[0].fp_mode, debug=debug)
        if not all(map(self._lowerings.is_ready, batch)):
            await self._compiler.precompiled_header(flags)
        members: list[_Member] = []
        for found in batch:
            lowered = await self._lowerings.of(found)
            if lowered is None and not found.stencil.is_optional:
                return []
            kernels = lowered.kernels if lowered else ()
            members += [(found, each) for each in kernels if each.target == _target(level)]
        shared = [member for member in members if not member[1].own_unit]
        units = await self._as_units(level, flags, shared)
        units += [[member] for member in members if member[1].own_unit]
        compiling = [self._compile(level, flags, each) for each in units if each]
        compiling += map(self._ahead_of_the_link, _elementary_units(level, (x for _, x in members)))
        return [each for objects in await asyncio.gather(*compiling) for each in objects]

    async def _as_units(
        self, level: str, flags: Flags, members: list[_Member]
    ) -> list[list[_Member]]:
        """One, unless `gt-aot record --compile` has compiled them one by one, or is doing so."""
        alone = [[member] for member in members]
        if self._one_by_one or len(members) < 2:
            return alone
        if not await self._compiler.is_cached(_unit(level, flags, members)):
            for each in alone:
                if await self._compiler.is_cached(_unit(level, flags, each)):
                    return alone
        return [members]

    async def _ahead_of_the_link(self, unit: TranslationUnit) -> list[ObjectFile]:
        await self._compiler.compile(unit)
        return []

    async def _compile(self, level: str, flags: Flags, members: list[_Member]) -> list[ObjectFile]:
        """A unit that fails is bisected, to find the stencil at fault."""
        try:
            compiled = await self._compiler.compile(_unit(level, flags, members))
        except CompileError as error:
            if len(members) == 1:
                stencil = members[0][0].stencil
                raise CommandError(
                    f"{stencil.file}:{stencil.line}: {stencil.qualified_name}: its code for {level}"
                    f" does not compile. `gt-aot show {stencil.qualified_name}` prints it.",
                    error.output,
                ) from None
            middle = len(members) // 2
            halves = members[:middle], members[middle:]
            return [each for half in halves for each in await self._compile(level, flags, half)]
        if compiled.was_compiled:
            self._report.note_compiled([found.name for found, _ in members], level)
        return [compiled]


def _unit(level: str, flags: Flags, members: list[_Member]) -> TranslationUnit:
    header, suffix = (CUDA_HEADER, "cu") if level == CUDA else (CPU_HEADER, "cpp")
    name = f"stencils_{digest.of_values(members[0][0].name)[:8]}.{suffix}"
    text = "\n".join((header, *(kernel.source for _, kernel in members)))
    needs = tuple(sorted({library for _, kernel in members for library in kernel.libraries}))
    headers = _dace_headers() if members[0][1].own_unit else Headers()
    own_flags = dataclasses.replace(flags, needs=needs, headers=headers)
    return TranslationUnit(Path(name), own_flags, ((name, text),))


def _target(level: str) -> str:
    return "cuda" if level == CUDA else "cpu"


def _flags(level: str) -> Flags:
    if level == CUDA:
        return Flags("CUDA", is_kernel=True)
    return Flags("CXX", level, is_kernel=True)


def _elementary_units(level: str, kernels: Iterable[Kernel]) -> Iterator[TranslationUnit]:
    """One for each function that they call. A GPU's kernel holds the code itself."""
    if level == CUDA:
        return
    for name in sorted({name for each in kernels for name in each.portable_functions}):
        source, flags = NATIVE_DIR / "elementary" / f"{name}.cpp", _flags(level)
        if not source.exists():
            macros = (f"GT_AOT_NAME=portable_{name}", f"GT_AOT_FUNCTION={name.capitalize()}")
            source, flags = source.with_stem("unary"), dataclasses.replace(flags, macros=macros)
        yield TranslationUnit(source, flags)


def _dace_headers() -> Headers:
    """For a kernel with includes of its own: a C++ tasklet, or a call of BLAS."""
    folder = known_libraries.folder_of("dace") / "runtime" / "include"
    return Headers((folder,), digest.of_tree(folder))
