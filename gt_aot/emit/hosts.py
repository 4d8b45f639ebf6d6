"""What C, C++ and Fortran hosts build against."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gt_aot.emit.fortran import fortran_source
from gt_aot.emit.headers import c_header, cpp_header
from gt_aot.emit.interface import functions_by_module
from gt_aot.emit.layout import INCLUDE_DIR, PRIVATE_DIR, RUNTIME_DIR, api_library
from gt_aot.emit.names import c_prefix
from gt_aot.emit.rendering import render
from gt_aot.emit.steps import headers as step_headers
from gt_aot.manifest import Model
from gt_aot.step import Step

_PUBLIC_HEADERS = ("gt_aot/abi.h", "gt_aot/view.h", "gt_aot/view.hpp")
_IMPORT_MODEL = RUNTIME_DIR / "cmake" / "import_model.cmake"


def host_files(model: Model, steps: Sequence[Step] = ()) -> dict[str, str]:
    """Headers, Fortran, CMake and pkg-config files, relative to a prefix or to `PRIVATE_DIR`."""
    package, prefix = model.package, c_prefix(model.package)
    modules = functions_by_module(model)
    values = {"prefix": prefix, "library": api_library(package), "version": _release(model)}
    config = f"lib/cmake/{prefix}/{prefix}Config"
    return {
        **{f"include/{h}": (INCLUDE_DIR / h).read_text(encoding="utf-8") for h in _PUBLIC_HEADERS},
        f"include/{prefix}/stencils.h": c_header(package, modules),
        f"include/{prefix}/stencils.hpp": cpp_header(package, modules),
        f"share/{prefix}/{prefix}.f90": fortran_source(package, modules, steps),
        **(step_headers(package, steps) if steps else {}),
        f"lib/cmake/{prefix}/{_IMPORT_MODEL.name}": _IMPORT_MODEL.read_text(encoding="utf-8"),
        f"{config}.cmake": render("Config.cmake", **values),
        f"{config}Version.cmake": render("ConfigVersion.cmake", **values),
        f"lib/pkgconfig/{prefix}.pc": render("package.pc", **values),
    }


def forwarding_files(model: Model) -> dict[str, str]:
    """A wheel's data files, relative to the root of the Python environment."""
    prefix = c_prefix(model.package)
    folder = "/".join((*model.package.split("."), "aot", PRIVATE_DIR))
    config = f"share/cmake/{prefix}/{prefix}Config"
    return {
        f"{config}.cmake": render("Forward.cmake", prefix=prefix, folder=folder),
        f"{config}Version.cmake": render("ConfigVersion.cmake", version=_release(model)),
    }


def _release(model: Model) -> str:
    """The numbers of the version, which are all that CMake compares: 1.2 of 1!1.2rc1."""
    found = re.match(r"v?(?:\d+!)?(\d+(?:\.\d+)*)", model.version)
    return found[1] if found else "0"
