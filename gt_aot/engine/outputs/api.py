"""The two libraries that run on any CPU: the API library, and Python's dispatcher."""

from __future__ import annotations

import asyncio
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from gt_aot import emit
from gt_aot.engine.cache import digest
from gt_aot.engine.toolchain.compiler import Compiler, Flags, Headers, TranslationUnit
from gt_aot.errors import BuildError
from gt_aot.settings import Settings

DISPATCHER_FILE = (
    f"{emit.PRIVATE_DIR}/{emit.DISPATCHER_MODULE}{sysconfig.get_config_var('EXT_SUFFIX')}"
)


def runtime_units(settings: Settings) -> list[TranslationUnit]:
    units = [TranslationUnit(emit.API_RUNTIME_SOURCE, Flags(optimisation="moderate"))]
    if settings.steps:
        units += [TranslationUnit(source, Flags()) for source in emit.STEP_RUNTIME_SOURCES]
    return units


def dispatcher_units(settings: Settings) -> list[TranslationUnit]:
    folders = tuple(Path(sysconfig.get_path(name)) for name in ("include", "platinclude"))
    if not (folders[0] / "Python.h").is_file():
        raise BuildError(
            f"Python's headers are not in {folders[0]}. Install them: most systems call the package"
            " python3-dev or python3-devel."
        )
    headers = Headers(folders, digest.of_values(DISPATCHER_FILE, sys.hexversion))
    flags = Flags(headers=headers, macros=("GT_AOT_HAS_STEPS",) if settings.steps else ())
    return [TranslationUnit(source, flags) for source in emit.DISPATCHER_SOURCES]


def generated_units(sources: Mapping[str, str], optimise: bool = True) -> list[TranslationUnit]:
    flags = Flags(optimisation="full" if optimise else "none")
    return [
        TranslationUnit(Path(name), flags, ((name, text),))
        for name, text in sorted(sources.items())
        if name.endswith(".cpp")
    ]


async def library(
    settings: Settings, sources: Mapping[str, str], compiler: Compiler, optimise: bool
) -> bytes:
    """`sources` are those of `emit.api_sources`."""
    units = [*runtime_units(settings), *generated_units(sources, optimise)]
    objects = await asyncio.gather(*map(compiler.compile, units))
    name, exports = emit.api_library(settings.package), sources[emit.EXPORTS_FILE]
    return await compiler.link(name, "api", objects, needs=["system"], exports=exports)


async def dispatcher(settings: Settings, compiler: Compiler) -> bytes:
    objects = await asyncio.gather(*map(compiler.compile, dispatcher_units(settings)))
    return await compiler.link(emit.DISPATCHER_MODULE, "extension", objects, needs=["system"])
