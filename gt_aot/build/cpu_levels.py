"""What a value of `cpu-arch` means to this compiler on this machine."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gt_aot.build import digest
from gt_aot.build.jobs import CommandError, execute
from gt_aot.build.toolchain import Toolchain

_BASELINES = {"x86_64": "-march=x86-64", "aarch64": "-march=armv8-a"}
_FEATURE = re.compile(r"__[A-Z][A-Z0-9_]*__|__ARM_(FEATURE_\w+|NEON)")


@dataclass(frozen=True)
class Level:
    flag: str
    features: tuple[str, ...]
    """The macros that the compiler defines here and not at the baseline."""
    identity: str
    """Tells apart two machines' `native`."""
    machine: str | None
    """As `platform.machine()` would say, where we know it."""


async def resolve(toolchain: Toolchain, name: str | None) -> Level:
    """None stands for the baseline, which every CPU of the architecture runs."""
    plain = [word for word in toolchain.command if not word.startswith("-m")]
    default = await _macros(plain)
    machine = next((machine for machine in _BASELINES if f"__{machine}__" in default), None)
    baseline_flags = [_BASELINES[machine]] if machine else []
    if name is None:
        macros = await _macros([*toolchain.command, *baseline_flags])
        return Level("".join(baseline_flags), (), digest.of_values(macros), machine)

    # Arm names its cores, and POWER all its levels, with -mcpu.
    option = "-march" if machine == "x86_64" or name.startswith(("armv", "rv")) else "-mcpu"
    flag = f"{option}={name}"
    try:
        macros = await _macros([*toolchain.command, flag])
    except CommandError as error:
        raise CommandError(
            f"the compiler does not know the CPU level {name}. Change `cpu-arch` in [tool.gt-aot],"
            " or GT_AOT_CPU_ARCH:",
            error.output,
        ) from None
    added = macros.keys() - await _macros([*plain, *baseline_flags])
    features = tuple(sorted(filter(_FEATURE.fullmatch, added)))
    return Level(flag, features, digest.of_values(macros), machine)


async def _macros(command: Sequence[str]) -> dict[str, str]:
    listing = await execute([*command, "-dM", "-E", "-x", "c++", os.devnull])
    text = listing.checked("the C++ compiler fails. Check CXX and CXXFLAGS:")
    return dict(re.findall(r"^#define (\S+) ?(.*)$", text, re.MULTILINE))
