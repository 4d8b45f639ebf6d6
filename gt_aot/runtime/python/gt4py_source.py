"""A digest of all that a `gt4py.next` program means. The build and the backend both take it."""

from __future__ import annotations

import enum
import hashlib
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

_DERIVED = ("location", "closure_vars", "type")
_DECLARES_TYPE = ("Symbol", "Constant")

# Each tree is kept beside its digest, so that its id stays its own.
_known: dict[int, tuple[Any, str]] = {}


def digest(tree: Any, closure: Mapping[str, Any]) -> str:
    """Of GT4Py's typed tree, and of what it names. Comments, docstrings and places do not count."""
    if id(tree) not in _known:
        text = "".join(_words(tree, closure))
        _known[id(tree)] = (tree, hashlib.sha256(text.encode()).hexdigest()[:32])
    return _known[id(tree)][1]


def _words(node: Any, closure: Mapping[str, Any]) -> Iterator[str]:
    kind = type(node).__name__
    if isinstance(node, list):
        texts = ["".join(_words(each, closure)) for each in node]
        # Each name is assigned once, and GT4Py adds assignments in an order that varies.
        assignments = sorted(each for each in texts if each.startswith("Assign("))
        yield ",".join([*assignments, *(each for each in texts if not each.startswith("Assign("))])
    elif isinstance(node, dict):
        for key, each in node.items():
            yield from (f"{key}=", *_words(each, closure), ",")
    elif not hasattr(node, "location"):
        yield _value(node)
    elif kind in ("Name", "Attribute") and (named := _outside(node, closure)) is not None:
        yield _value(named)
    else:
        yield f"{kind}("
        if kind.partition("__")[0].endswith(_DECLARES_TYPE):
            yield str(node.type)
        for name, child in node.iter_children_items():
            if name not in _DERIVED:
                yield from (*_words(child, closure), ";")
        yield ")"


def _outside(node: Any, closure: Mapping[str, Any]) -> Any:
    if type(node).__name__ == "Attribute":
        return getattr(_outside(node.value, closure), node.attr, None)
    return closure.get(node.id) if type(node).__name__ == "Name" else None


def _value(value: Any) -> str:
    if hasattr(value, "foast_stage"):
        return digest(value.foast_stage.foast_node, value.foast_stage.closure_vars)
    if isinstance(value, enum.Enum):
        return _value(value.value)
    if isinstance(value, str | numbers.Number) or value is None:
        return f"{type(value).__name__} {value}"
    if hasattr(value, "target"):
        return f"offset {value.value} {_value((value.source, *value.target))}"
    if isinstance(value, tuple):
        return f"({','.join(map(_value, value))})"
    if isinstance(value, type):
        return f"{value.__name__} {list(getattr(value, '__annotations__', ()))}"
    if hasattr(value, "function"):  # one of GT4Py's built-in functions
        return str(value.function.__name__)
    return str(value)
