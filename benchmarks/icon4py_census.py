"""Builds every program of icon4py, and compares each with GT4Py on seeded inputs.

icon4py_census.py FOLDER [PART...]

It can be stopped and started again: FOLDER keeps GT4Py's results, and the cache keeps the build.
A PART limits it to the modules whose names hold that text, as in `diffusion`.
"""

import copy
import hashlib
import importlib
import json
import re
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path

import gt4py.next as gtx
import icon4py.model.common
import numpy as np
from gt4py.next.program_processors.runners import dace, gtfn
from gt4py.next.type_system import type_specifications as types
from icon4py.model.common.grid import simple

from gt_aot import manifest

LEVELS = 8
GRID = simple.simple_grid(num_levels=LEVELS)
SKIP_VALUES = ("V2C", "V2E", "V2E2V")
TOO_SLOW_IN_GT4PY = ("graupel_run", "muphys_run")


def modules(parts: list[str]) -> list[str]:
    root = Path(icon4py.model.common.__file__).parents[3]
    files = (x for x in root.glob("icon4py/model/**/*.py") if "@gtx.program" in x.read_text())
    names = (".".join(file.relative_to(root).with_suffix("").parts) for file in files)
    return sorted(name for name in names if any(part in name for part in parts or [""]))


def build(folder: Path, stencils: list[str]) -> dict[str, str]:
    """Gives the cause for each program that cannot be built."""
    (folder / "census").mkdir(parents=True, exist_ok=True)
    (folder / "census/__init__.py").touch()
    counts = {name: table.shape[1] for name, table in GRID.connectivities.items()} | {"V2E2V": 6}
    tables = "".join(
        f"{name} = {{ neighbors = {count}, skip-values = {json.dumps(name in SKIP_VALUES)} }}\n"
        for name, count in counts.items()
    )
    failed: dict[str, str] = {}
    while True:
        (folder / "pyproject.toml").write_text(
            f'[project]\nname = "census"\n[tool.gt-aot]\nstencils = {json.dumps(stencils)}\n'
            f"exclude = {json.dumps(list(failed))}\n[tool.gt-aot.connectivities]\n{tables}"
        )
        command = [sys.executable, "-m", "gt_aot", "build", folder, "--report", folder / "report"]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
        if done.returncode == 0:
            return failed
        causes = re.findall(r"^  \S+:\d+: (\S+:\w+): (.*)", done.stderr, re.MULTILINE)
        if not causes:
            sys.exit(done.stderr)
        failed.update(causes)


def argument(name: str, declared, levels: tuple[int, int], switch: bool, generator):
    if hasattr(declared, "types"):
        members = [argument(name, x, levels, switch, generator) for x in declared.types]
        if not isinstance(declared, types.NamedCollectionType):
            return tuple(members)
        module, _, kind = declared.original_python_type.partition(":")
        return getattr(importlib.import_module(module), kind)(*members)
    dtype = np.dtype(getattr(declared, "dtype", declared).kind.name.lower())
    if isinstance(declared, types.ScalarType):
        # GT4Py fails where bounds leave a region empty, so a damping layer ends inside the domain.
        is_first = re.search("start|shift|model_top", name)
        is_last = re.search("end|nlev|surface_level", name) and "damping" not in name
        whole = 1 if is_first else LEVELS - 1 if is_last else 3
        return {"b": switch, "i": dtype.type(whole), "f": dtype.type(0.7)}[dtype.kind]
    is_vertical = {each: each.kind == gtx.DimensionKind.VERTICAL for each in declared.dims}
    domain = gtx.domain({x: levels if is_vertical[x] else GRID.size.get(x, 3) for x in is_vertical})
    values = generator.uniform(0.5, 1.5, domain.shape)
    return gtx.as_field(
        domain, np.asarray(values, dtype) if dtype.kind == "f" else (values > 1).astype(dtype)
    )


def arrays(value):
    if isinstance(value, gtx.Field):
        yield value.asnumpy()
    elif isinstance(value, tuple):
        for each in value:
            yield from arrays(each)


def reference(program, given: tuple, file: Path) -> list[np.ndarray]:
    """From GT4Py's run on NumPy or, where that lacks a feature, one of its JITs."""
    backends = [None, dace.make_dace_backend(gpu=False, auto_optimize=False), gtfn.run_gtfn]
    # With run-time bounds, GT4Py takes many minutes to lower some programs.
    names = program.__gt_type__().definition.pos_or_kw_args
    bounds = [name for name, x in zip(names, given, strict=True) if isinstance(x, np.integer)]
    while not file.exists():
        own = copy.deepcopy(given)
        try:
            run = program.with_backend(backends.pop(0)).with_static_params(*bounds)
            run(*own, offset_provider=GRID.connectivities)
        except Exception as error:
            if not backends:
                raise LookupError(f"{type(error).__name__}: {error}") from error
        else:
            np.savez(partial := file.with_name("partial.npz"), *arrays(own))
            partial.replace(file)
    return list(np.load(file).values())


def compare(signature, backend, folder: Path, halo: int = 2) -> str:
    program = getattr(importlib.import_module(signature.module), signature.name)
    declared = program.__gt_type__().definition.pos_or_kw_args
    written = [each.name for each in signature.arrays if each.written]
    has_switches = any(each.dtype == "bool" for each in signature.scalars)
    outputs, inputs = (0, LEVELS + 1), (-halo, LEVELS + 2 + halo)
    for switch in (True, False)[: 1 + has_switches]:
        generator = np.random.default_rng(0)
        given = tuple(
            argument(name, kind, outputs if is_written else inputs, switch, generator)
            for name, kind in declared.items()
            for is_written in [
                any(x == name or (x.startswith(f"{name}_") and x not in declared) for x in written)
            ]
        )
        before = copy.deepcopy(given)
        try:
            program.with_backend(backend)(*given, offset_provider=GRID.connectivities)
        except (TypeError, ValueError) as error:
            return compare(signature, backend, folder, 8) if halo < 8 else f"refused: {error}"
        if signature.name in TOO_SLOW_IN_GT4PY:
            return "no reference: GT4Py's JIT takes too long"
        scalars = repr((signature.qualified_name, switch, [x for x in given if np.isscalar(x)]))
        key = hashlib.sha256(b"".join([scalars.encode(), *(x.tobytes() for x in arrays(before))]))
        try:
            expected = reference(program, before, folder / f"{key.hexdigest()[:20]}.npz")
        except LookupError as error:
            return f"no reference: {str(error).splitlines()[0][:120]}"
        for ours, theirs in zip(arrays(given), expected, strict=True):
            if not np.allclose(ours, theirs, rtol=1e-10, atol=1e-12, equal_nan=True):
                return "wrong: an output differs"
    return "matches"


def main() -> None:
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1]).resolve()
    results = {
        name: f"not built: {cause}" for name, cause in build(folder, modules(sys.argv[2:])).items()
    }
    sys.path.insert(0, str(folder))
    backend = importlib.import_module("census.aot").gt4py_backend()
    model = manifest.loads((folder / "census/aot/_gt_aot/manifest.json").read_text())
    (folder / "references").mkdir(exist_ok=True)
    for signature in (each.signature for each in model.stencils):
        name = signature.qualified_name
        results[name] = compare(signature, backend, folder / "references")
        print(f"{name}: {results[name]}", file=sys.stderr)
    for name, result in sorted(results.items()):
        if result != "matches":
            print(f"{name}: {result}")
    totals = Counter(result.partition(":")[0] for result in results.values())
    print(f"{len(results)} programs:", ", ".join(f"{n} {x}" for x, n in totals.most_common()))


if __name__ == "__main__":
    main()
