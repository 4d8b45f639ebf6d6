"""The neighbour tables that a program uses. The settings declare them; no mesh is ever seen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gt_aot import forms
from gt_aot.errors import StencilError
from gt_aot.frontends.gt4py_next import arguments, terms
from gt_aot.frontends.gt4py_next.fields import Field, Gathered, Stored, Table
from gt_aot.frontends.gt4py_next.regions import Span
from gt_aot.stencil import Connectivity


class Tables:
    def __init__(self, declared: Mapping[str, Connectivity], taken: set[str]) -> None:
        """`taken` holds the names of the program's parameters."""
        self._declared, self._taken = declared, taken
        self._by_local_dimension: dict[str, Table] = {}
        self.known: dict[str, Table] = {}
        self.gathers: list[Gathered] = []

    def gather(self, field: Field, offset: Any, number: int | None) -> Field:
        table = self._table(str(offset.value), *(each.value for each in offset.target))
        self._by_local_dimension[table.local] = table
        if number is not None and not 0 <= number < table.neighbors:
            raise StencilError(
                f"it reads {offset.value}[{number}], but `connectivities` in [tool.gt-aot] gives "
                f"{offset.value} {table.neighbors} neighbours, counted from 0"
            )
        if offset.source.value not in field.dimensions:
            return field
        self.gathers.append(Gathered(field, offset.source.value, table))
        return self.gathers[-1]

    def along(self, local: str, rows: str) -> Table:
        """That of a reduction. Failing a gather, GT4Py takes it to have the dimension's name."""
        return self._by_local_dimension.get(local) or self._table(local, rows, local)

    def _table(self, name: str, rows: str, local: str) -> Table:
        if name not in self._declared:
            raise StencilError(
                f"it uses the neighbour table {name}, which is not declared."
                f"{forms.suggestion(name, self._declared)} Add `{name} = {{ neighbors = <how many>,"
                " skip-values = <true or false> }` to [tool.gt-aot.connectivities]"
            )
        if name in self._taken:
            raise StencilError(f"a parameter has the name of the table {name}. Rename it")
        if name not in self.known:
            declared = self._declared[name]
            columns = Span(terms.constant(0), terms.constant(declared.neighbors))
            entries = Stored(name, "int32", {rows: arguments.span_of(name, 0), local: columns})
            self.known[name] = Table(entries, rows, local, declared.neighbors, declared.skip_values)
        return self.known[name]
