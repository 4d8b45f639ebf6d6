"""The `[tool.gt-aot]` table. Its reader, variables, reference and schema all follow from here."""

from __future__ import annotations

import dataclasses
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from gt_aot import forms
from gt_aot.errors import BuildError
from gt_aot.forms import Form, Misfit
from gt_aot.signature import Value
from gt_aot.stencil import Connectivity, Externals, Math, TargetName, Use
from gt_aot.step import StepSettings

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

RECORDED_FILE = "gt-aot.recorded.toml"
RECORDED_VERSION = 2

FpMode = Literal["strict", "contract", "fast"]

_NAME = r"[A-Za-z_\u0080-\uffff][A-Za-z0-9_\u0080-\uffff]*"
_MODULE = rf"{_NAME}(\.{_NAME})*"
_TARGETS = forms.list_of(forms.choice("cpu", "cuda"))
_FP_MODE = forms.choice("strict", "contract", "fast")
_MATH = forms.choice("portable", "system")
_OPTIMIZE = forms.text(
    rf"auto|none|{_MODULE}:{_NAME}", '"auto", "none" or "module:function"', fold=("auto", "none")
)
_FUNCTION = forms.text(rf"{_MODULE}:{_MODULE}", '"module:function" or "module:Class.method"')
_LAYOUT = forms.list_of(forms.text(_NAME, "the name of a dimension"))


def _key(form: Form, meaning: str, default: str) -> dict[str, Any]:
    return {"form": form, "meaning": meaning, "default": default}


@dataclass(frozen=True)
class Override:
    match: str
    targets: tuple[TargetName, ...] | None = None
    fp_mode: FpMode | None = None
    optimize: str | None = None
    layout: tuple[str, ...] | None = None
    math: Math | None = None
    debug: bool | None = None


@dataclass(frozen=True)
class Settings:
    package: str = field(
        metadata=_key(
            forms.text(_MODULE, "the name of an import package"),
            "The import package that receives the build, as `<package>.aot`.",
            "the project's name, as an identifier",
        )
    )
    stencils: tuple[str, ...] = field(
        default=(),
        metadata=_key(
            forms.list_of(forms.text(rf"{_MODULE}(:{_MODULE})?", '"module" or "module:name"')),
            "Modules or packages to search, recursively, or single stencils as `module:name` or"
            " `module:Class.name`.",
            "the whole `package`",
        ),
    )
    exclude: tuple[str, ...] = field(
        default=(),
        metadata=_key(
            forms.list_of(forms.text(r".+", "a glob pattern"), may_be_empty=True),
            "Glob patterns over `module:name`. A module that is excluded whole is not imported.",
            "none",
        ),
    )
    targets: tuple[TargetName, ...] = field(
        default=("cpu",),
        metadata=_key(_TARGETS, 'What to build for: `"cpu"`, `"cuda"`.', '`"cpu"`'),
    )
    cpu_arch: tuple[str, ...] = field(
        default=("native",),
        metadata=_key(
            forms.list_of(forms.text(r"[a-z0-9][a-z0-9_.+-]*", "a value of -march", fold=True)),
            "One CPU level or several, as for `-march`. The loader picks the best that can run.",
            '`"native"`, recorded as the features it stands for',
        ),
    )
    cuda_arch: tuple[str, ...] = field(
        default=(),
        metadata=_key(
            forms.list_of(
                forms.text(
                    r"[0-9]{2,3}[af]?(-real|-virtual)?|all|all-major|native",
                    'a CUDA architecture such as "80" or "90-real"',
                    fold=True,
                    numbers=True,
                )
            ),
            "GPU architectures, as in `CMAKE_CUDA_ARCHITECTURES`.",
            "the local GPU's",
        ),
    )
    fp_mode: FpMode = field(
        default="strict",
        metadata=_key(
            _FP_MODE,
            '`"strict"` is IEEE arithmetic with no contraction, which gives the same bits on every'
            ' CPU level and on the GPU, though parallel reductions need not. `"contract"` allows'
            ' fused multiply-add. `"fast"` compiles with `-ffast-math`.',
            '`"strict"`',
        ),
    )
    math: Math = field(
        default="portable",
        kw_only=True,
        metadata=_key(
            _MATH,
            'Whose `exp`, `log`, `pow` and their kin: `"portable"`, gt-aot\'s own, which vectorise'
            ' and have the same bits everywhere, or `"system"`, the platform\'s.',
            '`"portable"`',
        ),
    )
    optimize: str = field(
        default="auto",
        metadata=_key(
            _OPTIMIZE,
            '`"auto"`, `"none"`, or a `module:function` that takes the SDFG and the target.',
            '`"auto"`',
        ),
    )
    debug: bool = field(
        default=False,
        kw_only=True,
        metadata=_key(
            forms.BOOLEAN,
            "Checks every index, fills temporaries with NaN, and lets a debugger show the Python"
            " line. See [Finding a wrong number](debugging.md).",
            "`false`",
        ),
    )
    openmp: bool = field(
        default=True,
        metadata=_key(
            forms.BOOLEAN,
            "`false` builds serial kernels, for a host that brings its own OpenMP runtime.",
            "`true`",
        ),
    )
    blas: str | None = field(
        default=None,
        metadata=_key(
            forms.text(r"\w+", 'a value of BLA_VENDOR such as "OpenBLAS"'),
            "The BLAS and LAPACK to link, as in CMake's `BLA_VENDOR`.",
            "none: plain loops",
        ),
    )
    gt4py_options: str | None = field(
        default=None,
        metadata=_key(
            forms.text(rf"{_MODULE}:{_NAME}", '"module:function"'),
            "A `module:function` that takes a program's name and the target, and returns options"
            " for GT4Py's optimiser.",
            "none",
        ),
    )
    jobs: int | None = field(
        default=None,
        metadata=_key(
            forms.COUNT,
            "How many stencils are lowered or compiled at once.",
            "the cores that this process may use, bounded by its memory",
        ),
    )
    time_limit: int = field(
        default=900,
        kw_only=True,
        metadata=_key(
            forms.COUNT,
            "The seconds that the lowering of one stencil may take, before it fails the build.",
            "900",
        ),
    )
    layout: tuple[str, ...] | None = field(
        default=None,
        metadata=_key(
            _LAYOUT,
            "For GT4Py fields, the order of dimensions that kernels are tuned for, fastest first.",
            "that of GT4Py's allocator for the target",
        ),
    )
    overrides: tuple[Override, ...] = field(
        default=(),
        metadata=_key(
            forms.list_of(
                forms.record(
                    Override,
                    required=("match",),
                    match=forms.text(r".+", "a glob pattern"),
                    targets=_TARGETS,
                    fp_mode=_FP_MODE,
                    math=_MATH,
                    optimize=_OPTIMIZE,
                    layout=_LAYOUT,
                    debug=forms.BOOLEAN,
                ),
                may_be_empty=True,
            ),
            "Tables of `match`, a glob over `module:name`, with `targets`, `fp-mode`, `math`,"
            " `optimize`, `layout` or `debug` for those stencils. The last that matches wins.",
            "none",
        ),
    )
    connectivities: tuple[tuple[str, Connectivity], ...] = field(
        default=(),
        metadata=_key(
            forms.table_of(
                forms.record(
                    Connectivity,
                    required=("neighbors",),
                    neighbors=forms.COUNT,
                    skip_values=forms.BOOLEAN,
                )
            ),
            "GT4Py neighbour tables: `E2C = { neighbors = 2, skip-values = false }`. A build with"
            " skip values also serves tables without.",
            "none",
        ),
    )
    variants: tuple[tuple[str, tuple[tuple[str, tuple[Value | str, ...]], ...]], ...] = field(
        default=(),
        metadata=_key(
            forms.table_of(forms.table_of(forms.list_of(forms.SCALAR))),
            'Values fixed at build time: `"mymodel.ops:flux" = { limited = [true, false] }`.',
            "none",
        ),
    )
    externals: tuple[tuple[str, tuple[Externals, ...]], ...] = field(
        default=(),
        metadata=_key(
            forms.table_of(forms.list_of(forms.table_of(forms.SCALAR))),
            "Sets of externals to build a GTScript stencil for, where not every combination is"
            ' wanted: `"mymodel.air:flux" = [{ order = 2, limited = true }]`.',
            "none",
        ),
    )
    steps: tuple[tuple[str, StepSettings], ...] = field(
        default=(),
        kw_only=True,
        metadata=_key(
            forms.table_of(
                forms.record(
                    StepSettings,
                    required=("function",),
                    function=_FUNCTION,
                    host_calls=forms.list_of(_FUNCTION, may_be_empty=True),
                ),
                key=forms.text(
                    r"[A-Za-z][A-Za-z0-9_]{0,39}", "a name of up to 40 letters, digits and _"
                ),
            ),
            "Functions that call stencils, each to become [one native call](steps.md): a table for"
            " each, with its `function` and any `host-calls`.",
            "none",
        ),
    )
    build_backend: str | None = field(
        default=None,
        kw_only=True,
        metadata=_key(
            forms.text(rf"{_MODULE}(:{_MODULE})?", 'a backend such as "hatchling.build"'),
            "The [backend](backends.md) that makes the wheel, where `gt_aot.backend` is the"
            " project's own.",
            "none",
        ),
    )

    uses: tuple[tuple[str, tuple[Use, ...]], ...] = ()
    """This and the next come from the record alone."""
    environment: tuple[tuple[str, str], ...] = ()
    recorded: tuple[str, ...] = ()
    """The entries of `stencils` that only the record has."""

    def for_stencil(self, qualified_name: str) -> Settings:
        """These settings with the overrides that match applied."""
        changes = {
            key: value
            for override in self.overrides
            if matches(override.match, qualified_name)
            for key, value in vars(override).items()
            if key != "match" and value is not None
        }
        return dataclasses.replace(self, **changes)


KEYS = [key for key in dataclasses.fields(Settings) if key.metadata]
FORMS: dict[str, Form] = {key.name: key.metadata["form"] for key in KEYS}

_TEXTS = forms.table_of(forms.text(r".*", "text"))
USE = forms.record(
    Use,
    externals=forms.table_of(forms.SCALAR),
    dtypes=_TEXTS,
    types=_TEXTS,
    int_precision=forms.COUNT,
    float_precision=forms.COUNT,
    layout=_LAYOUT,
)
RECORDED_FORMS = {
    **{x: FORMS[x] for x in ("stencils", "connectivities", "variants", "externals", "overrides")},
    "uses": forms.table_of(forms.list_of(USE)),
    "environment": _TEXTS,
}


def matches(pattern: str, qualified_name: str) -> bool:
    """A pattern with no colon may also name a whole module."""
    module = qualified_name.partition(":")[0]
    return fnmatchcase(qualified_name, pattern) or fnmatchcase(module, pattern)


def variable_for(key: str) -> str:
    return f"GT_AOT_{key.upper()}"


def read_pyproject(path: Path) -> dict[str, Any]:
    try:
        return dict(tomllib.loads(path.read_bytes().decode("utf-8-sig")))
    except OSError as error:
        raise BuildError(
            f"cannot read {path}: {error.strerror}. Name the folder that holds pyproject.toml."
        ) from None
    except UnicodeDecodeError:
        raise BuildError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BuildError(f"{path} is not valid TOML: {error}") from None


def tables_in(pyproject: Mapping[str, Any]) -> list[object]:
    """`[tool.gt-aot]` in each of its spellings."""
    tools = pyproject.get("tool")
    named = tools.items() if isinstance(tools, dict) else ()
    return [table for name, table in named if forms.identifier(name) == "gt_aot"]


def load(path: Path, environment: Mapping[str, str] = os.environ, name: str = "") -> Settings:
    """Read a pyproject.toml and the record beside it. `name` is the project's, if that has none."""
    own = load_own(path, environment, name)
    return with_recorded(own, read_recorded(path.with_name(RECORDED_FILE)))


def load_own(path: Path, environment: Mapping[str, str] = os.environ, name: str = "") -> Settings:
    pyproject = read_pyproject(path)
    tables = tables_in(pyproject)
    if len(tables) > 1:
        raise BuildError(f"{path} has [tool.gt-aot] in two spellings. Merge the tables.")
    if not tables:
        raise BuildError(f"{path} has no [tool.gt-aot] table. Add one; it may be empty.")
    try:
        values = forms.record(dict, (), **FORMS).read(tables[0])
    except Misfit as misfit:
        place = ".".join(("tool.gt-aot", *misfit.keys))
        raise BuildError(f"{path}{_line_of(misfit.keys, path)}: {place}: {misfit}") from None
    for key, form in FORMS.items():
        if form.from_text and (text := environment.get(variable_for(key), "").strip()):
            try:
                values[key] = form.read(form.from_text(text))
            except Misfit as misfit:
                raise BuildError(f"{variable_for(key)}: {misfit}") from None
    if "package" not in values:
        project = pyproject.get("project")
        name = str(project.get("name", name)) if isinstance(project, dict) else name
        values["package"] = re.sub(r"[-.\s]+", "_", name.strip())
        if not values["package"].isidentifier():
            raise BuildError(
                f"{path}: the project's name does not give an import package."
                " Set `package` in [tool.gt-aot]."
            )
    return Settings(**values)


def read_recorded(path: Path) -> dict[str, Any]:
    """What `gt-aot record` wrote, by the names of `RECORDED_FORMS`. Version 2 only added keys."""
    recorded = read_pyproject(path) if path.exists() else {}
    version = recorded.pop("version", 1)
    if version not in range(1, RECORDED_VERSION + 1):
        raise BuildError(
            f"{path} has version {version!r}, and this gt-aot reads up to {RECORDED_VERSION}."
            " Upgrade gt-aot, or delete the file and record again."
        )
    try:
        return dict(forms.record(dict, (), **RECORDED_FORMS).read(recorded))
    except Misfit as misfit:
        raise BuildError(f"{path}: {'.'.join(misfit.keys)}: {misfit}") from None


def with_recorded(own: Settings, recorded: Mapping[str, Any]) -> Settings:
    names = [
        name
        for name in recorded.get("stencils", ())
        if not any(matches(pattern, name) for pattern in own.exclude)
    ]
    if not names:
        return own
    variants = (each for each in recorded.get("variants", ()) if each[0] in names)
    externals = (each for each in recorded.get("externals", ()) if each[0] in names)
    return dataclasses.replace(
        own,
        externals=tuple(dict((*externals, *own.externals)).items()),
        stencils=tuple(dict.fromkeys((*(own.stencils or (own.package,)), *names))),
        connectivities=tuple(
            dict((*recorded.get("connectivities", ()), *own.connectivities)).items()
        ),
        uses=tuple(each for each in recorded.get("uses", ()) if each[0] in names),
        recorded=tuple(name for name in names if name not in own.stencils),
        environment=recorded.get("environment", ()),
        variants=tuple(dict((*variants, *own.variants)).items()),
        overrides=(*(x for x in recorded.get("overrides", ()) if x.match in names), *own.overrides),
    )


def _line_of(keys: tuple[str, ...], path: Path) -> str:
    """Where the last key is set, if only one line can be meant: TOML readers keep no positions."""
    assignment = re.compile(rf"""\s*["']?{re.escape(keys[-1] if keys else "=")}["']?\s*=""")
    lines = path.read_text("utf-8-sig").splitlines()
    found = [number for number, line in enumerate(lines, 1) if assignment.match(line)]
    return f":{found[0]}" if len(found) == 1 else ""
