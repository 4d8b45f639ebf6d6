"""`gt-aot.recorded.toml`: merges the facts of a run into it, and writes it in a stable order."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from gt_aot import forms, settings
from gt_aot.errors import BuildError
from gt_aot.runtime.python.dace_arguments import with_rank
from gt_aot.runtime.python.gtscript_externals import serves
from gt_aot.settings import Override
from gt_aot.stencil import Connectivity, Externals, Use

Fact = dict[str, Any]


class Record:
    def __init__(self, earlier: Mapping[str, Any]) -> None:
        self.stencils: set[str] = set(earlier.get("stencils", ()))
        self.tables: dict[str, Connectivity] = dict(earlier.get("connectivities", ()))
        self.warnings: list[str] = []
        self._environment: dict[str, str] = dict(earlier.get("environment", ()))
        self._is_first_run = not earlier
        self._scans: dict[str, Override] = {x.match: x for x in earlier.get("overrides", ())}
        self._variants: dict[str, dict[str, set[Any]]] = {
            name: {parameter: set(values) for parameter, values in choices}
            for name, choices in earlier.get("variants", ())
        }
        self._uses: dict[str, list[Use]] = {name: list(x) for name, x in earlier.get("uses", ())}
        # Version 1 wrote these. They stay, since they name shims.
        self._externals: dict[str, tuple[Externals, ...]] = dict(earlier.get("externals", ()))

    def add(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if "stencil" in fact:
                self.stencils.add(fact["stencil"])
                if "use" in fact:
                    use = settings.USE.read(fact["use"])
                    self._add_use(fact["stencil"], use, fact.get("varying", ()))
            elif "scan" in fact:
                self._scans[fact["scan"]] = Override(fact["scan"], layout=tuple(fact["layout"]))
            elif "variant" in fact:
                choices = self._variants.setdefault(fact["variant"], {})
                choices.setdefault(fact["parameter"], set()).add(fact["value"])
            elif "table" in fact:
                self._add_table(fact["table"], fact["neighbors"])
            elif "environment" in fact:
                self._set_environment(fact["environment"])

    def _add_use(self, name: str, new: Use, varying: Collection[str]) -> None:
        uses = self._uses.setdefault(name, [])
        for place, known in enumerate(uses):
            if _serves(known, new, varying):
                uses[place] = replace(known, layout=new.layout or known.layout)
                return
        uses[:] = [*(each for each in uses if not _serves(new, each, varying)), new]

    def _add_table(self, name: str, count: int) -> None:
        known = self.tables.get(name, Connectivity(count))
        if known.neighbors != count:
            raise BuildError(
                f"the table {name} was seen with {known.neighbors} and with {count} neighbours,"
                f" and a build serves one count. Delete {settings.RECORDED_FILE}, and record"
                " one kind of mesh."
            )
        # Any table has skip values at the rim of a rank's part, or of a limited area.
        self.tables[name] = Connectivity(count, skip_values=True)

    def _set_environment(self, variables: dict[str, str]) -> None:
        for name in sorted({*variables, *self._environment}) if not self._is_first_run else ():
            if (before := self._environment.get(name)) != variables.get(name):
                self.warnings.append(
                    f"{name} was {before or 'unset'} in the record, and is now"
                    f" {variables.get(name, 'unset')}. A build imports the model with one value, so"
                    " use a project for each precision."
                )
        self._environment = variables

    def as_toml(self) -> str:
        lines = ["# Written by `gt-aot record`. What pyproject.toml says wins."]
        lines += [f"version = {settings.RECORDED_VERSION}", "stencils = ["]
        lines += [*(f"  {_toml(name)}," for name in sorted(self.stencils)), "]"]
        lines += _section("environment", self._environment)
        lines += _section("connectivities", {x: _keys(each) for x, each in self.tables.items()})
        lines += _section("externals", {x: [*map(dict, s)] for x, s in self._externals.items()})
        lines += _section("uses", {x: [*map(_keys, uses)] for x, uses in self._uses.items()})
        for name, choices in sorted(self._variants.items()):
            values = {key: tuple(sorted(each)) for key, each in choices.items()}
            lines += _section(f"variants.{_toml(name)}", values)
        for name, scan in sorted(self._scans.items()):
            lines += ["", "[[overrides]]", f"match = {_toml(name)}"]
            lines += [f"layout = {_toml(scan.layout)}"] if scan.layout else []
        return "\n".join(lines) + "\n"


def _serves(built: Use, wanted: Use, varying: Collection[str]) -> bool:
    """A DaCe program is built for the ranks of its arrays, whatever their shapes."""

    def fixed(use: Use) -> object:
        types = [(name, x if x.startswith("Field[") else with_rank(x)) for name, x in use.types]
        return use.dtypes, types, use.int_precision, use.float_precision

    def spelt(use: Use) -> dict[str, str]:
        return {key: str(value) for key, value in use.externals}

    return fixed(built) == fixed(wanted) and serves(spelt(built), spelt(wanted), varying)


class _Keys(dict[str, object]):
    """A table whose keys are ours, and need no quotes."""


def _keys(record: Use | Connectivity) -> _Keys:
    defaults = vars(Use()) if isinstance(record, Use) else {}
    return _Keys(
        (forms.spelling(key), dict(value) if key in ("externals", "dtypes", "types") else value)
        for key, value in vars(record).items()
        if key not in defaults or value != defaults[key]
    )


def _section(title: str, entries: Mapping[str, object]) -> list[str]:
    lines = ["", f"[{title}]"] if entries else []
    for key, value in sorted(entries.items()):
        if isinstance(value, list):
            lines += [f"{_toml(key)} = [", *sorted(f"  {_toml(each)}," for each in value), "]"]
        else:
            lines.append(f"{_toml(key)} = {_toml(value)}")
    return lines


def _toml(value: object) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    spell = str if isinstance(value, _Keys) else _toml
    pairs = ", ".join(f"{spell(key)} = {_toml(each)}" for key, each in value.items())
    return f"{{ {pairs} }}" if pairs else "{}"
