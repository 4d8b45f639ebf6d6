"""Gives a temporary a new name each time that it is overwritten.

GT4Py computes every value of a temporary on the halo that any later reader of that name needs.
Apart, each value gets its own halo, and more of them can be worked out where they are read.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterator

from gt_aot.frontends.gt4py_cartesian.stages import Access, Node, accesses_in


def rename_temporaries(stencil: Node) -> bool:
    """In place. Tells whether anything has changed."""
    sections = [list(_accesses(each)) for loop in stencil.vertical_loops for each in loop.sections]
    free = {x.name: x for x in stencil.declarations if all(x.dimensions) and not x.data_dims}
    for accesses in sections:
        firsts = {each.name: each for each in reversed(accesses)}
        older = (name for name, first in firsts.items() if not _overwrites(first))
        for name in (*older, *(each.name for each in accesses if each.offset[2] != 0)):
            free.pop(name, None)

    versions = Counter[str]()
    for access in (each for accesses in sections for each in accesses if each.name in free):
        versions[access.name] += _overwrites(access)
        if versions[access.name] > 1:
            _set_name(access.node, f"{access.name}__{versions[access.name]}__")
    for name, count in versions.items():
        for version in range(2, count + 1):
            stencil.declarations.append(copy.copy(free[name]))
            _set_name(stencil.declarations[-1], f"{name}__{version}__")
    return any(count > 1 for count in versions.values())


def _accesses(section: Node) -> Iterator[Access]:
    for execution in section.horizontal_executions:
        for statement in execution.body:
            yield from accesses_in(statement)


def _overwrites(access: Access) -> bool:
    return access.writes and access.is_certain


def _set_name(node: Node, name: str) -> None:
    object.__setattr__(node, "name", name)  # with no validation, which is slow
