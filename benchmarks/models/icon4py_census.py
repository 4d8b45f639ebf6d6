"""Builds every program of icon4py, and compares each with GT4Py on seeded inputs.

It can be stopped and started again: the folder keeps GT4Py's results, and the cache the build.

No field is padded. Each starts at level 0 and has the model's full levels, or its half levels,
which are one more. icon4py declares both alike, so a field gets the half levels where the domain
needs them. The domain is the one that icon4py's code passes, or else the widest that fits.
"""

import argparse
import contextlib
import copy
import dataclasses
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
import icon4py_uses
import numpy as np
from gt4py.next.program_processors.runners import dace, gtfn
from gt4py.next.type_system import type_specifications as types
from icon4py.model.common.grid import simple

from gt_aot import manifest

sys.path.append(str(Path(__file__).resolve().parents[2] / "integration/icon4py"))
import embedded_muphys

LEVELS = 8
GRID = simple.simple_grid(num_levels=LEVELS)
SKIP_VALUES = ("V2C", "V2E", "V2E2V")
VERTICAL_BOUNDS = ("vertical_start", "vertical_end")
VERTICAL_DOMAINS = [(0, LEVELS), (1, LEVELS), (0, LEVELS - 1), (1, LEVELS - 1), (2, LEVELS - 1)]
VERTICAL_DOMAINS += [(3, LEVELS)]  # an extrapolation to the surface reads three levels above


@dataclasses.dataclass(frozen=True)
class Case:
    switch: bool
    integers: dict[str, int]
    domain: tuple[int, int]
    on_half_levels: tuple[str, ...] = ()


def modules(parts: list[str]) -> list[str]:
    names = (name for name, text in icon4py_uses.SOURCES.items() if "@gtx.program" in text)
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


def integer(name: str, domain: tuple[int, int]) -> int:
    """For a parameter whose value icon4py's source does not tell."""
    if name.startswith(VERTICAL_BOUNDS):
        return domain["vertical_end" in name]
    if name in ("nlev", "model_num_levels"):
        return LEVELS
    # GT4Py fails where bounds leave a region empty, so a damping layer ends inside the domain.
    is_first = re.search("start|shift|model_top|slev", name)
    is_last = re.search("end|elev|surface_level|ground_level", name) and "damping" not in name
    return 1 if is_first else LEVELS - 1 if is_last else 3


def argument(name: str, declared, case: Case, generator):
    if hasattr(declared, "types"):
        keys = getattr(declared, "keys", range(len(declared.types)))
        members = [
            argument(f"{name}_{key}", each, case, generator)
            for key, each in zip(keys, declared.types, strict=True)
        ]
        if not isinstance(declared, types.NamedCollectionType):
            return tuple(members)
        module, _, kind = declared.original_python_type.partition(":")
        return getattr(importlib.import_module(module), kind)(*members)
    dtype = np.dtype(getattr(declared, "dtype", declared).kind.name.lower())
    if isinstance(declared, types.ScalarType):
        whole = case.integers.get(name, integer(name, case.domain))
        return {"b": case.switch, "i": dtype.type(whole), "f": dtype.type(0.7)}[dtype.kind]
    vertical = [each for each in declared.dims if each.kind == gtx.DimensionKind.VERTICAL]
    levels = LEVELS + (name in case.on_half_levels)
    domain = gtx.domain(
        {x: levels if x in vertical else GRID.size.get(x, 3) for x in declared.dims}
    )
    values = generator.uniform(0.5, 1.5, domain.shape)
    if dtype.kind != "f":
        values = values > 1
    if vertical:
        level = np.arange(levels).reshape([-1 if x in vertical else 1 for x in declared.dims])
        if dtype.kind == "i" and len(declared.dims) == 1:
            values = level
        elif dtype.kind == "i" and "off" in name:  # it and the next level lie in the column
            values = np.minimum(values, LEVELS - 2 - level)
        elif dtype.kind == "f" and "cfl" in name:  # no air comes from below the ground
            values = np.where(level < LEVELS - 1, values, values / 2)
    return gtx.as_field(domain, np.asarray(values, dtype))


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
    if program.__name__ in embedded_muphys.PROGRAMS:
        own = copy.deepcopy(given)
        embedded_muphys.run(program.__name__, **dict(zip(names, own, strict=True)))
        return list(arrays(own))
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


def run(program, case: Case) -> tuple[Case, tuple, tuple]:
    """The case with its half-level fields, and the arguments before and after the call."""
    declared = program.__gt_type__().definition.pos_or_kw_args
    generator = np.random.default_rng(0)
    given = tuple(argument(name, kind, case, generator) for name, kind in declared.items())
    before = copy.deepcopy(given)
    try:
        program(*given, offset_provider=GRID.connectivities)
    except ValueError as error:
        blamed = re.search(r"'(\w+)'", str(error))
        # A program that is told its last full level masks its own reads below that.
        if not blamed or blamed[1] in case.on_half_levels or "elev" in declared:
            raise
        more = (*case.on_half_levels, blamed[1])
        return run(program, dataclasses.replace(case, on_half_levels=more))
    return case, before, given


def run_on_widest_domain(program, name: str, switch: bool) -> tuple[Case, tuple, tuple]:
    """A bound that icon4py's source gives is never narrowed."""
    integers = icon4py_uses.integer_arguments(name, LEVELS)
    for domain in VERTICAL_DOMAINS[:-1]:
        with contextlib.suppress(ValueError):
            return run(program, Case(switch, integers, domain))
    return run(program, Case(switch, integers, VERTICAL_DOMAINS[-1]))


def compare(signature, backend, references: Path | None, bits) -> str:
    """Adds all that our calls leave in their arguments to the hash `bits`."""
    program = getattr(importlib.import_module(signature.module), signature.name)
    has_switches = any(each.dtype == "bool" for each in signature.scalars)
    for switch in (True, False)[: 1 + has_switches]:
        try:
            case, before, given = run_on_widest_domain(
                program.with_backend(backend), signature.name, switch
            )
        except (TypeError, ValueError) as error:
            return f"refused: {error}"
        bounds = (x.name for x in signature.scalars if x.name.startswith(VERTICAL_BOUNDS))
        levels = [case.integers.get(name, integer(name, case.domain)) for name in bounds]
        print(f"  levels {levels}, half levels in {list(case.on_half_levels)}", file=sys.stderr)
        for each in arrays(given):
            bits.update(each.tobytes())
        if references is None:
            continue
        scalars = repr((signature.qualified_name, switch, [x for x in given if np.isscalar(x)]))
        key = hashlib.sha256(b"".join([scalars.encode(), *(x.tobytes() for x in arrays(before))]))
        try:
            expected = reference(program, before, references / f"{key.hexdigest()[:20]}.npz")
        except LookupError as error:
            return f"no reference: {str(error).splitlines()[0][:120]}"
        for ours, theirs in zip(arrays(given), expected, strict=True):
            if not np.allclose(ours, theirs, rtol=1e-10, atol=1e-12, equal_nan=True):
                return "wrong: an output differs"
    return "matches" if references else "runs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help="only the modules whose names hold such a text")
    parser.add_argument("--digests", type=Path, help="a file for a hash of each program's results")
    parser.add_argument("--no-reference", action="store_true", help="do not compare with GT4Py")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    folder = chosen.folder.resolve()
    results = {
        name: f"not built: {cause}" for name, cause in build(folder, modules(chosen.parts)).items()
    }
    sys.path.insert(0, str(folder))
    backend = importlib.import_module("census.aot").gt4py_backend()
    model = manifest.loads((folder / "census/aot/_gt_aot/manifest.json").read_text())
    (folder / "references").mkdir(exist_ok=True)
    references = None if chosen.no_reference else folder / "references"
    digests = []
    for signature in (each.signature for each in model.stencils):
        name, bits = signature.qualified_name, hashlib.sha256()
        results[name] = compare(signature, backend, references, bits)
        digests.append(f"{name} {bits.hexdigest()[:32]}\n")
        print(f"{name}: {results[name]}", file=sys.stderr)
    if chosen.digests:
        chosen.digests.write_text("".join(sorted(digests)))
    for name, result in sorted(results.items()):
        if result not in ("matches", "runs"):
            print(f"{name}: {result}")
    totals = Counter(result.partition(":")[0] for result in results.values())
    print(f"{len(results)} programs:", ", ".join(f"{n} {x}" for x, n in totals.most_common()))


if __name__ == "__main__":
    main()
