"""`python -m <package>.aot`: where a host finds the model, and what it was built from."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

_PREFIX = Path(__file__).parent


def main(package: str, c_prefix: str) -> None:
    parser = argparse.ArgumentParser(
        prog=f"python -m {package}.aot", description=f"The compiled stencils of {package}."
    )
    choices = parser.add_mutually_exclusive_group()
    for option, path, meaning in (
        ("--cmakedir", f"lib/cmake/{c_prefix}", f"the folder to give CMake as {c_prefix}_DIR"),
        ("--pkgconfigdir", "lib/pkgconfig", "the folder to put on PKG_CONFIG_PATH"),
        ("--includedir", "include", "the folder of the C and C++ headers"),
        ("--libdir", "lib", "the folder of the libraries"),
        ("--fortran-source", f"share/{c_prefix}/{c_prefix}.f90", "the file of Fortran modules"),
    ):
        choices.add_argument(
            option, dest="path", action="store_const", const=path, help=f"print {meaning}"
        )
    choices.add_argument("--info", action="store_true", help="print what the build was made from")
    choices.add_argument("--list", action="store_true", help="print each stencil and its targets")
    options = parser.parse_args()

    if options.path:
        print(_PREFIX / options.path)
    elif options.info or options.list:
        manifest = json.loads((_PREFIX / "manifest.json").read_text(encoding="utf-8"))
        print("\n".join(_info(manifest) if options.info else _stencils(manifest)))
    else:
        parser.print_help()


def _stencils(manifest: dict[str, Any]) -> list[str]:
    return [
        "{module}:{name}  ".format_map(stencil["signature"]) + ", ".join(dict(stencil["entries"]))
        for stencil in manifest["stencils"]
    ]


def _info(manifest: dict[str, Any]) -> list[str]:
    levels = manifest.get("cpu_levels", ())
    return _outline(
        {
            "package": manifest["package"],
            "version": manifest["version"],
            "stencils": len(manifest["stencils"]),
            "cpu levels": {
                level["name"]: [feature.strip("_") for feature in level.get("features", ())]
                for level in levels
            },
            **manifest["provenance"],
        }
    )


def _outline(facts: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in facts.items():
        if isinstance(value, dict):
            lines += [f"{key}:", *(f"  {line}" for line in _outline(value))]
        else:
            text = " ".join(map(str, value)) if isinstance(value, list) else value
            lines.append(f"{key}: {text}".splitlines()[0].rstrip())
    return lines
