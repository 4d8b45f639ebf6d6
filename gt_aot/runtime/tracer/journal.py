"""A dictionary whose changes can be taken back, in a time that follows their number."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

_ABSENT = object()


class Journal(dict[Any, Any]):
    """Only assignments to items are journalled."""

    def __init__(self) -> None:
        self._before: dict[Any, Any] = {}

    def __setitem__(self, key: Any, value: Any) -> None:
        self._before.setdefault(key, self.get(key, _ABSENT))
        super().__setitem__(key, value)

    def assign_all(self, values: dict[Any, Any]) -> None:
        for key, value in values.items():
            self[key] = value

    @contextlib.contextmanager
    def tentatively(self) -> Iterator[dict[Any, Any]]:
        """What it gives holds the changes, once they are taken back."""
        outer, self._before = self._before, {}
        changes: dict[Any, Any] = {}
        try:
            yield changes
        finally:
            for key, before in self._before.items():
                changes[key] = self.pop(key)
                if before is not _ABSENT:
                    super().__setitem__(key, before)
            self._before = outer
