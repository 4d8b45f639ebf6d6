"""The way from a stencil to each value that it names, which a call can follow again quickly."""

from __future__ import annotations

import itertools
import operator
from typing import Any

import numpy as np

from .gtscript_externals import Chain
from .gtscript_source import MISSING


class _Links:
    """In columns, so that `map` follows them all without a loop in Python."""

    def __init__(self) -> None:
        self.owners: list[Any] = []
        self.names: list[str] = []
        self.values: list[object] = []

    def add(self, owner: object, name: str, value: object) -> None:
        self.owners.append(owner)
        self.names.append(name)
        self.values.append(value)


class Constants:
    def __init__(self) -> None:
        self._globals, self._attributes = _Links(), _Links()
        self._contents: list[tuple[object, object]] = []

    def add_global(self, scope: dict[str, Any], chain: Chain) -> None:
        self._globals.add(scope, chain[0], scope.get(chain[0]))
        self.add_attributes(scope.get(chain[0]), chain[1:])

    def add_attributes(self, value: object, chain: Chain) -> None:
        for name in chain:
            owner, value = value, getattr(value, name, MISSING)
            self._attributes.add(owner, name, value)
        if (contents := _contents(value)) is not None:
            self._contents.append((value, contents))

    def are_unchanged(self) -> bool:
        items, attributes = self._globals, self._attributes
        now = map(getattr, attributes.owners, attributes.names, itertools.repeat(MISSING))
        return (
            all(map(operator.is_, map(dict.get, items.owners, items.names), items.values))
            and all(map(operator.is_, now, attributes.values))
            and (not self._contents or all(_contents(x) == then for x, then in self._contents))
        )


def _contents(value: object) -> object:
    """Of what can change in place."""
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value) if isinstance(value, list | dict) else None
