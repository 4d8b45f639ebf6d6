"""The externals that need no build of their own, since a kernel takes them at run time.

One kind is a real number that is used only as a value. The other is an edge of a tile: an index
that places regions, and that a rank without that edge puts far outside its domain.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Literal

Chain = tuple[str, ...]
"""A name and the attributes taken from it."""

Role = Literal["value", "start", "stop", "both ends", "other"]
"""Where a name stands. The three in the middle are places in the slice of a region."""

FAR = 10_000
"""GT4Py's own stand-in for infinity in a region."""

_READ_BY_THE_PARSER = ("__INLINED", "compile_assert")
_REAL = re.compile(r"(float\d+\(|)-?(\d+[.e].*|inf\)?|nan\)?)")
_INDEX = re.compile(r"([IJ])\[(0|-1)\]([-+]\d+)?")


def roles(node: ast.AST, role: Role = "value") -> Iterator[tuple[Chain, Role]]:
    """Of each name below the node."""
    if chain := _chain(node):
        yield chain, role
    elif isinstance(node, ast.withitem):
        yield from roles(node.context_expr, "other")
    elif isinstance(node, ast.Subscript):
        yield from roles(node.value, role)
        if _last_name(node.value) == "region" and isinstance(node.slice, ast.Tuple):
            for each in node.slice.elts:
                yield from _in_region(each)
        else:
            yield from roles(node.slice, "other")
    else:
        is_call = isinstance(node, ast.Call)
        if is_call and _last_name(node.func) in _READ_BY_THE_PARSER:  # type: ignore[attr-defined]
            role = "other"
        for child in ast.iter_child_nodes(node):
            is_type = child is getattr(node, "annotation", None)
            yield from roles(child, "other" if is_type else role)


def may_vary(spelt: str, found: Collection[Role]) -> bool:
    """For an edge, moving it far away must leave each of its regions empty."""
    if _REAL.fullmatch(spelt):
        return set(found) == {"value"}
    index = _INDEX.fullmatch(spelt)
    return bool(index and set(found) <= {"both ends", "stop" if index[2] == "0" else "start"})


def is_far(spelt: str) -> bool:
    index = _INDEX.fullmatch(spelt)
    return bool(index and int(index[3] or 0) * (-1 if index[2] == "0" else 1) >= FAR)


def serves(built: Mapping[str, str], given: Mapping[str, str], varying: Collection[str]) -> bool:
    """Whether a build for the first externals runs the second."""
    return built.keys() == given.keys() and all(
        given[key] == spelt or (key in varying and _stands_for(spelt, given[key]))
        for key, spelt in built.items()
    )


def _stands_for(built: str, given: str) -> bool:
    if (one := _REAL.fullmatch(built)) and (other := _REAL.fullmatch(given)):
        return one[1] == other[1]
    return is_far(given) and built.partition("]")[0] == given.partition("]")[0]


def _in_region(node: ast.expr) -> Iterator[tuple[Chain, Role]]:
    start, stop = (node.lower, node.upper) if isinstance(node, ast.Slice) else (node, node)
    first, last = _shifted_name(start), _shifted_name(stop)
    ends: tuple[tuple[ast.expr | None, Chain | None, Role], ...]
    ends = ((start, first, "start"), (stop, last, "stop"))
    for end, chain, role in ends:
        if chain:
            yield chain, "both ends" if first == last else role
        elif end:
            yield from roles(end, "other")


def _shifted_name(node: ast.expr | None) -> Chain | None:
    """The name in `name + 1 - 2`."""
    while (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Add | ast.Sub)
        and isinstance(node.right, ast.Constant)
    ):
        node = node.left
    return _chain(node)


def _chain(node: ast.AST | None) -> Chain | None:
    if isinstance(node, ast.Attribute) and (owner := _chain(node.value)):
        return (*owner, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else None


def _last_name(node: ast.AST) -> str:
    return (_chain(node) or ("",))[-1]
