"""A model from signatures and kernels written by hand, for what no one frontend would produce."""

import subprocess
import sysconfig
from pathlib import Path

from gt_aot import emit
from gt_aot.manifest import BuiltStencil, CpuLevel, Model
from gt_aot.signature import (
    DTYPES,
    Array,
    Dimension,
    Group,
    Requirement,
    Result,
    Scalar,
    Signature,
    Size,
)

KERNELS = Path(__file__).with_name("handmade_kernels.cpp")
FLAGS = ["-std=c++17", "-O1", "-fPIC", "-Wall", "-Wextra", "-Werror", f"-I{emit.INCLUDE_DIR}"]


def array(name, *extents, dtype="float64", **traits):
    return Array(name, dtype, tuple(Dimension(extent) for extent in extents), **traits)


def field(name, *dimensions, dtype="float64", kind="field", **traits):
    return Array(name, dtype, tuple(Dimension(name=d) for d in dimensions), kind=kind, **traits)


def stencil(name, entry, *parameters, module="hand.ops", targets=("cpu", "cuda"), doc=None, **rest):
    entries = tuple((target, entry) for target in targets)
    return BuiltStencil(Signature(module, name, parameters, **rest), entries, doc)


def neighbour_sum(name, skip_values):
    table = Array(
        "E2C",
        "int32",
        (Dimension(name="Edge"), Dimension("2", "E2C")),
        kind="table",
        skip_values=skip_values,
        entry_range=("cells.origin[0]", "cells.origin[0] + cells.shape[0]"),
    )
    return stencil(
        name,
        "neighbour_sum",
        field("cells", "Cell"),
        field("edges", "Edge", written=True),
        tables=(table,),
        requirements=(Requirement("edges.shape[0] <= E2C.shape[0]", (), "E2C", 0),),
        convention="gt4py.next",
    )


def echo(dtype):
    result = Result(array("__return", "1", dtype=dtype), scalar=True)
    return stencil(f"echo_{dtype}", "echo", Scalar("x", dtype), results=(result,))


SHAPE_OF_U = (Size("N", "u.shape[0]"), Size("M", "u.shape[1]"))
FORMULAS = (
    "a + b",
    "a - b",
    "-a * b",
    "a // b",
    "a % b",
    "a ** (b % 5)",
    "min(a, b, 3) - max(a, -b)",
    "a if not a < b or b == 0 and a != 1 else b",
)

STENCILS = (
    stencil(
        "scale",
        "scale",
        array("u", "N", "M", unit_stride=1),
        array("out", "N", "M", unit_stride=1, written=True),
        Scalar("factor", "float64", 2.0),
        sizes=SHAPE_OF_U,
        requirements=(Requirement("3 <= M", ("0 < N",), "u", 1),),
        doc="Scales `u`.",
    ),
    stencil(
        "scaled",
        "scale",
        array("u", "N", "M", contiguous=True, unit_stride=1),
        Scalar("factor", "float64"),
        keyword_only=("factor",),
        sizes=SHAPE_OF_U,
        results=(Result(array("__return", "N", "M")),),
    ),
    stencil(
        "in_place",
        "scale",
        field("u", "I", "J"),
        field("out", "I", "J", written=True),
        Scalar("factor", "float64"),
        may_alias=(("out", "u"),),
        convention="gt4py.next",
    ),
    stencil(
        "paired",
        "scale",
        Group(
            "pair", (array("u", "N", "M"), Group("inner", (array("out", "N", "M", written=True),)))
        ),
        Group("factors", (Scalar("factor", "float64"), Scalar("unused", "int8"))),
        sizes=SHAPE_OF_U,
    ),
    stencil(
        "any_views",
        "nothing",
        array("out", None, None, None, dtype="int32", written=True),
        array("u", None, None, dtype="complex64"),
    ),
    stencil(
        "block",
        "nothing",
        array("u", "N + 2"),
        sizes=(Size("N", "u.shape[0] - 2"), Size("K", None)),
        results=(Result(array("a", "N", "K - 1")), Result(array("b", "K * K", dtype="bool"))),
        returns_tuple=True,
    ),
    stencil("host_only", "nothing", array("u", None), targets=("cpu",)),
    stencil(
        "negate",
        "negate",
        array("mask", None, dtype="bool"),
        array("out", None, dtype="bool", written=True),
    ),
    stencil("probe", "probe", array("u", None), array("seen", "6", dtype="int64", written=True)),
    stencil("fail", "fail", Scalar("status", "int32")),
    neighbour_sum("neighbour_sum", skip_values=True),
    neighbour_sum("full_neighbour_sum", skip_values=False),
    *map(echo, DTYPES),
    *(
        stencil(
            f"formula_{index}",
            "nothing",
            *(Scalar(name, "int64") for name in ("a", "b", "expected")),
            requirements=(Requirement(f"({formula}) == expected"),),
        )
        for index, formula in enumerate(FORMULAS)
    ),
)

LEVELS = (
    CpuLevel("plain"),
    CpuLevel("better", ("__SSE3__", "__ARM_FEATURE_CRC32", "__NO_INSTRUCTIONS__")),
    # No processor has all of these.
    CpuLevel("beyond", ("__XOP__", "__AVX512F__", "__ARM_FEATURE_SVE", "__ARM_FEATURE_MOPS")),
)
MODEL = Model("hand", "1.4.2", STENCILS, LEVELS, {"compiler": {"flags": ["-O1", "-g"]}})


def shared_root(tmp_path_factory):
    """Where `MODEL` is installed, once for all tests."""
    root = tmp_path_factory.getbasetemp() / "hand made"
    if not root.exists():
        install(MODEL, root)
    return root


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def install(model, root, flags=(), python=True, runtime=None):
    """Builds `model` under `root`, and returns its private folder, which is laid out as a prefix.

    `runtime` is the root of an earlier build, whose compiled runtime serves again.
    """

    def compile_(*arguments):
        subprocess.run(["c++", *FLAGS, *flags, *map(str, arguments)], cwd=work, check=True)

    aot = root.joinpath(*model.package.split("."), "aot")
    private, libraries, work = aot / emit.PRIVATE_DIR, aot / emit.LIBRARY_DIR, root / "work"
    write(aot, emit.python_files(model))
    write(private, emit.host_files(model))
    write(work, emit.api_sources(model))
    hidden = "-fvisibility=hidden"
    if runtime is None:
        compile_(hidden, "-c", emit.API_RUNTIME_SOURCE)
    if runtime is None and python:
        headers = sysconfig.get_path("include")
        compile_(hidden, "-shared", f"-isystem{headers}", *emit.DISPATCHER_SOURCES, "-o", "d.so")
    compiled = (runtime or root) / "work"
    if python:
        (private / f"{emit.DISPATCHER_MODULE}.so").write_bytes((compiled / "d.so").read_bytes())
    api = f"lib{emit.api_library(model.package)}.so"
    options = f"-Wl,-soname,{api},--version-script={emit.EXPORTS_FILE}"
    sources = (*work.glob("*.cpp"), *compiled.glob("*.o"))
    compile_(hidden, "-shared", *sources, options, "-ldl", "-pthread", "-o", libraries / api)
    for index, level in enumerate([*(level.name for level in model.cpu_levels), "cuda"]):
        output = libraries / f"lib{emit.kernel_library(model.package, level)}.so"
        compile_("-shared", f"-DLIBRARY={index}", KERNELS, "-o", output)
    linked = {str(path.relative_to(aot)): path.read_bytes() for path in aot.rglob("*.so")}
    for name, content in emit.with_checksums(model.package, linked).items():
        (aot / name).write_bytes(content)
    return private
