"""Where each file lies: the runtime's sources in gt-aot, and a model's files once installed."""

from __future__ import annotations

import functools
from pathlib import Path

from gt_aot.emit.names import c_prefix

RUNTIME_DIR = Path(__file__).parent.parent / "runtime"
INCLUDE_DIR = RUNTIME_DIR / "native" / "include"
API_RUNTIME_SOURCE = RUNTIME_DIR / "native" / "api" / "runtime.cpp"
STEP_RUNTIME_SOURCES = tuple(sorted((RUNTIME_DIR / "native" / "steps").glob("*.cpp")))
STEP_DEVICE_SOURCE = RUNTIME_DIR / "native" / "steps" / "device.cu"
DISPATCHER_SOURCES = (RUNTIME_DIR / "native" / "dispatcher" / "module.cpp",)
EXPORTS_FILE = "exports.map"

PRIVATE_DIR = "_gt_aot"
LIBRARY_DIR = f"{PRIVATE_DIR}/lib"
MANIFEST_FILE = f"{PRIVATE_DIR}/manifest.json"
DISPATCHER_MODULE = "_dispatcher"


def api_library(package: str) -> str:
    """The library's name as CMake's OUTPUT_NAME: its file and SONAME are `lib<name>.so`."""
    return f"{c_prefix(package)}_stencils"


def kernel_library(package: str, level: str) -> str:
    """As `api_library`, for the name of a CPU level or for `"cuda"`."""
    suffix = "".join(c if c.isascii() and c.isalnum() else "_" for c in level)
    return f"{c_prefix(package)}_kernels_{suffix}"


def source_lines_file(package: str) -> str:
    """Relative to a prefix, as is the next."""
    return f"share/{c_prefix(package)}/source_lines.tsv"


def kept_source_file(package: str, name: str) -> str:
    return f"share/{c_prefix(package)}/sources/{name}"


def library_file(name: str) -> str:
    return f"{LIBRARY_DIR}/lib{name}.so"


@functools.cache
def abi_version() -> int:
    header = (INCLUDE_DIR / "gt_aot" / "abi.h").read_text(encoding="utf-8")
    return int(header.partition("#define GT_AOT_ABI_VERSION")[2].split()[0])
