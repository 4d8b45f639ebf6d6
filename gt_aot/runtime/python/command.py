"""`python -m <package>.aot`: runs a model on the build, or says where and what that is."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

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
    choices.add_argument(
        "--run", action="store_true", help="run COMMAND with the model's own stencils prebuilt"
    )
    parser.add_argument(
        "--missing",
        choices=("error", "jit"),
        help="with --run, what becomes of a stencil that was not built; error by default",
    )
    parser.add_argument("command", nargs="*", metavar="-- COMMAND")
    options = parser.parse_args()
    if options.run != bool(options.command) or (options.missing and not options.run):
        parser.error("give a command as `--run [--missing jit] -- COMMAND`")

    if options.run:
        _run(package, options.missing or "error", options.command)
    elif options.path:
        print(_PREFIX / options.path)
    elif options.info or options.list:
        manifest = json.loads((_PREFIX / "manifest.json").read_text(encoding="utf-8"))
        print("\n".join(_info(manifest) if options.info else _stencils(manifest)))
    else:
        parser.print_help()


def _run(package: str, missing: str, command: list[str]) -> NoReturn:
    """The command takes this process's place, so its signals and exit status are its own."""
    folder = os.path.abspath(_PREFIX / "startup")  # noqa: PTH100  # as `site` spells it
    search = os.pathsep.join(filter(None, (folder, os.environ.get("PYTHONPATH"))))
    wanted = {**json.loads(os.environ.get("GT_AOT_ACTIVATING", "{}")), folder: [package, missing]}
    environment = {**os.environ, "PYTHONPATH": search, "GT_AOT_ACTIVATING": json.dumps(wanted)}
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        sys.exit(f"python -m {package}.aot: cannot run {command[0]}: {error.strerror}")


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
