"""Any name and any docstring gives files that build and run in every language."""

import importlib
import inspect
import math
import random
import re
import sys

import pytest

from gt_aot import emit
from gt_aot.manifest import Model
from gt_aot.signature import Scalar
from tests.runtime import handmade
from tests.runtime.handmade import array, field, stencil
from tests.support import run

LONG = "a_name_that_goes_on_" * 6
NAMES = (
    *("lambda_", "new", "template", "int", "restrict", "I", "errno", "linux", "NULL", "std"),
    *("stat", "errmsg", "gpu_stream", "present", "transfer", "c_double", "size", "real", "end"),
    *("context", "b", "bind", "run", "arrays", "result", "gt_aot_1", "gt_aot_view", "last_error"),
    *("t", "T", "t_origin", "_hidden", "__dunder__", "θ", "Θ", "u03b8", "風", "new_", "stat_"),
    *(f"{LONG}1", f"{LONG}2", "odd", "ops", "odd_ops", "aot"),
)
PIECES = ("*/", "/*", "//", '"""', "'''", '"', "\\", "\\\n", "\n", "\r\n", "??/\n", "&\n", "!$omp ")
PIECES += ("#error\n", "{{", "{%", "%s", "\0", "\t", "\u202e", "θ", "word " * 40, "\x0c", "\u2028")
DEFAULTS = {
    "float64": (1e-320, -0.0, math.inf, -math.inf, 0.1, 1e300, 3),
    "float32": (0.1, 1e-40, -math.inf),
    "int64": (-(2**63), 2**63 - 1),
    "int8": (-128,),
    "uint64": (2**64 - 1,),
    "bool": (True, False),
    "complex128": (complex(1, -math.inf), 2j),
    "complex64": (0.1 + 2j,),
}


def awkward_stencils():
    chance = random.Random(3)
    for module in ("odd", "odd.ops", "odd.new.Ops", "odd.new.ops", f"elsewhere.{LONG}"):
        for name in NAMES if module == "odd.ops" else ("t", "ops_t", "new"):
            names = chance.sample(NAMES, 6)
            dtype = chance.choice(list(DEFAULTS))
            yield stencil(
                name,
                "nothing",
                array(names[0], None, None, written=True),
                field(names[1], "I"),
                array(names[2], dtype="bool"),
                *(Scalar(each, "int32") for each in names[3:5]),
                Scalar(names[5], dtype, chance.choice(DEFAULTS[dtype])),
                module=module,
                doc="x" + "".join(chance.choices(PIECES, k=8)),
            )
    yield stencil("everything", "nothing", *(field(name, "I") for name in NAMES), module="odd.ops")
    yield stencil("ops", "nothing", module="odd")


MODEL = Model("odd", "1", tuple(awkward_stencils()), handmade.LEVELS[:1])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("odd")
    sys.path.insert(0, str(root))
    yield handmade.install(MODEL, root, ["-O0"], runtime=handmade.shared_root(tmp_path_factory))
    sys.path.remove(str(root))


def test_python_keeps_names_defaults_and_docstrings(prefix):
    for built in MODEL.stencils[:-1]:
        signature = built.signature
        inner = signature.module.removeprefix("odd").lstrip(".")
        if (inner, signature.name) == ("", "new"):  # the package of that name hides it
            continue
        shim = getattr(importlib.import_module(f"odd.aot.{inner}".rstrip(".")), signature.name)
        found = inspect.signature(shim).parameters
        assert list(found) == [parameter.name for parameter in signature.parameters]
        for scalar in signature.scalars[2:]:
            assert repr(found[scalar.name].default) == repr(scalar.default)
        assert built.doc is None or shim.__doc__.split() == built.doc.split()
        with pytest.raises(
            TypeError, match=re.escape(f"{signature.name}: argument '{next(iter(found))}'")
        ):
            shim(*[None] * len(found))


def test_the_headers_compile(prefix):
    strict = ("-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{prefix / 'include'}")
    c = ("cc", "-xc", "-std=c99", "-include", "complex.h", "-include", "errno.h")
    assert run(*c, *strict, prefix / "include/odd/stencils.h").stderr == ""
    cpp = ("c++", "-xc++", "-std=gnu++20", "-include", prefix / "include/odd/stencils.hpp")
    assert run(*cpp, *strict, "/dev/null").stderr == ""


def test_the_fortran_compiles_also_when_preprocessed(prefix, fortran, tmp_path):
    command = [word for word in fortran if not word.startswith(("-L", "-flang"))]
    if fortran[0] == "gfortran":
        command.append("-Wno-intrinsic-shadow")
    source = prefix / "share/odd/odd.f90"
    assert run(*command, "-cpp", "-O0", "-c", source, cwd=tmp_path).stderr == ""


def test_a_module_whose_name_is_cut_has_a_readable_alias(tmp_path):
    modules = [f"{LONG}.{each}" for each in ("fluxes", "air.ops", "sea.ops")]
    stencils = tuple(stencil("scale", "entry", array("u", None), module=x) for x in modules)
    source = emit.host_files(Model("deep", "1", stencils))["share/deep/deep.f90"]
    (old, *_) = re.findall(r"^module (deep_a_name\w+)", source, re.M)
    uses = "".join(
        f"use {x}, only: {x[:10]}_scale => scale\n" for x in (old, "deep_fluxes", "deep_air_ops")
    )
    (tmp_path / "host.f90").write_text(f"{source}{uses}end\n")
    run("gfortran", "-fsyntax-only", "host.f90", cwd=tmp_path)
