"""The way from a stencil to each value that it names, which a call can follow again quickly."""

from __future__ import annotations

import itertools
import operator
from typing import Any

import numpy as np

from .gtscript_externals import Chain
from .gtscript_source import MISSING


class Constants:
    def __init__(self) -> None:
        self._items: tuple[list[Any], list[str], list[object]] = ([], [], [])
        self._attributes: tuple[list[object], list[str], list[object]] = ([], [], [])
        self._contents: list[tuple[object, object]] = []

    def add_global(self, scope: dict[str, Any], chain: Chain) -> None:
        for column, each in zip(self._items, (scope, chain[0], scope.get(chain[0])), strict=True):
            column.append(each)  # type: ignore[attr-defined]
        self.add_attributes(scope.get(chain[0]), chain[1:])

    def add_attributes(self, value: object, chain: Chain) -> None:
        for name in chain:
            owner, value = value, getattr(value, name, MISSING)
            for column, each in zip(self._attributes, (owner, name, value), strict=True):
                column.append(each)  # type: ignore[attr-defined]
        if (contents := _contents(value)) is not None:
            self._contents.append((value, contents))

    def are_unchanged(self) -> bool:
        scopes, keys, items = self._items
        owners, names, attributes = self._attributes
        now = map(getattr, owners, names, itertools.repeat(MISSING))
        return (
            all(map(operator.is_, map(dict.get, scopes, keys), items))
            and all(map(operator.is_, now, attributes))
            and (not self._contents or all(_contents(x) == then for x, then in self._contents))
        )


def _contents(value: object) -> object:
    """Of what can change in place."""
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value) if isinstance(value, list | dict) else None
