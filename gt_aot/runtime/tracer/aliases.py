"""Two paths may lead to one object. That matters once the step assigns to an attribute or an item.

From then on, the trace assumes that the owners of that link are one or apart as the samples are.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .operations import Operation
from .values import UNKNOWN, Input

Link = tuple[str, Any]


class Aliases:
    def __init__(self) -> None:
        self._assigned: dict[Link, dict[int, Input]] = defaultdict(dict)
        self._used: dict[Link, dict[Input, None]] = defaultdict(dict)

    def note_store(self, owner: Input, link: Link) -> None:
        self._assigned[link].setdefault(_identity(owner), owner)

    def representative(self, owner: Input, link: Link) -> Input:
        if link not in self._assigned:
            return owner
        self._used[link][owner] = None
        return self._assigned[link].get(_identity(owner), owner)

    def has_changed_items(self, owner: Input) -> bool:
        return any(x[0] == "item" and _identity(owner) in y for x, y in self._assigned.items())

    def assumptions(self) -> Iterator[Operation]:
        """They grow with the number of owners, and not with that of their pairs."""
        for link, assigned in self._assigned.items():
            others = []
            for owner in self._used[link]:
                first = assigned.get(_identity(owner))
                if first is None:
                    others.append(owner)
                elif first is not owner:
                    yield Operation("assume_same", (first, owner))
            if len(assigned) + len(others) > 1:
                yield Operation("assume_apart", (tuple(assigned.values()), tuple(others)))


def _identity(owner: Input) -> int:
    return id(owner if owner.sample is UNKNOWN else owner.sample)
