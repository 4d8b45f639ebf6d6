"""Imports point one way: entrances, engine, then emit, lowering and frontends, then plain data."""

import ast
import sys

import pytest

from tests.support import REPOSITORY, run

PACKAGE = REPOSITORY / "gt_aot"
LAYERS = [
    {"__main__"},
    {"cli", "plugin"},
    {"setuptools_command"},
    {"backend"},
    {"engine", "messages"},
    {"emit", "lowering"},
    {"frontends", "targets"},
    {"passes"},
    {"ir"},
    {"manifest", "settings"},
    {"forms", "stencil", "step"},
    {"errors", "signature", "__init__"},
    {"runtime"},
]
ENGINE_LAYERS = [
    "recording",
    "commands",
    "build",
    "session",
    "outputs",
    "toolchain",
    "parallel",
    "discover",
    "cache",
    "packaging",
    "project",
    "report",
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
MAY_IMPORT = {"dace": {"frontends"}, "gt4py": {"frontends", "runtime"}}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize(
    "part", sorted({path.stem for path in PACKAGE.glob("[!.]*")} - {"py", "__pycache__"})
)
def test_a_part_imports_only_what_lies_below_it(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for top, *inner in imports(path):
            assert part in MAY_IMPORT.get(top, {part}), f"{path} imports {top}"
            used = inner[0] if inner and inner[0] in DEPTH else "__init__"
            if top == "gt_aot" and (used != part or part == "runtime"):
                assert DEPTH[used] > DEPTH[part], f"{path} imports {used}"


def test_a_part_of_the_engine_imports_only_what_lies_below_it():
    engine = PACKAGE / "engine"
    for path in set(engine.rglob("*.py")) - {engine / "__init__.py"}:
        part = path.relative_to(engine).parts[0].removesuffix(".py")
        for used in (name[2] for name in imports(path) if name[:2] == ["gt_aot", "engine"]):
            assert ENGINE_LAYERS.index(used) >= ENGINE_LAYERS.index(part), f"{path} imports {used}"


def test_the_entrances_load_nothing_heavy():
    code = "import sys, gt_aot.cli, gt_aot.plugin; print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", code).stdout.split())
    assert "gt_aot.cli" in loaded
    assert not loaded & {"dace", "gt4py", "numpy", "setuptools"}
