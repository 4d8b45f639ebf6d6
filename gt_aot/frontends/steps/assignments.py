"""A host has no Python objects, so its step keeps a value for each path, and assigns to those.

Once an object has moved to another path, all that is read under that path is read of it. So paths
that assignments connect get the same links, as in Steensgaard's points-to analysis.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from networkx.utils import UnionFind

from gt_aot.errors import BuildError
from gt_aot.frontends.steps.code import Node, inputs_behind
from gt_aot.frontends.steps.trace import Input, Inputs

_LONGEST_PATH = 64

NOTHING = object()
"""A constant for what a new container lacks."""


class Assignments:
    def __init__(self, inputs: Inputs, nodes: list[Node]) -> None:
        self._inputs, self._classes = inputs, UnionFind()
        self.places: set[Input] = set()
        for node in nodes:
            if node.code == "store":
                self._connect(node.operands[0], node.value)
            elif node.code == "assume_same":
                self._classes.union(*node.operands)
        while self._share_links():
            pass
        keys = (key for each in inputs.all for key in each.key if isinstance(key, Input))
        self._keys = {link for key in keys for link in key.lineage}
        self._shared = {x for each in self._classes.to_sets() if len(each) > 1 for x in each}

    def class_of(self, path: Input) -> Input:
        found: Input = self._classes[path]
        return found

    def stores(self, node: Node) -> Iterator[Node]:
        """Those of a host: one for each path that changes."""
        (place,) = node.operands
        if place in self._keys:
            yield Node("refuse_host", (), f"it assigns to `{place.text}`, which is also a key")
        yield from self._stores(place, node.value, node.text)

    def _stores(self, place: Input, value: Any, text: str) -> Iterator[Node]:
        if not isinstance(value, tuple | list | dict):
            yield Node("store", (place, value), text)
            return
        if place in self._shared:
            yield Node("refuse_host", (), f"`{place.text}` is both made anew and passed on")
        yield Node("store", (place,), text)
        for child in place.children.values():
            yield from self._stores(child, _link_of(value, child.link, *child.key), text)

    def _connect(self, place: Input, value: Any) -> None:
        self.places.add(place)
        if isinstance(value, tuple | list | dict):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                self._connect(self._inputs.follow(place, "item", key), each)
        else:
            self._classes.union(place, *inputs_behind(value))

    def _share_links(self) -> bool:
        """Whether it has changed anything."""
        members = defaultdict(list)
        for each in self._inputs.all:
            members[self._classes[each]].append(each)
        has_changed = False
        for group in (each for each in members.values() if each[1:]):
            for child in [child for member in group for child in member.children.values()]:
                if len(child.lineage) > _LONGEST_PATH:
                    raise BuildError(
                        f"the step moves `{group[0].text}` along a chain of objects. Keep them in"
                        " a list, with an index."
                    )
                alike = [self._inputs.follow(each, child.link, *child.key) for each in group]
                has_changed |= len({self._classes[each] for each in alike}) > 1
                self._classes.union(*alike)
        return has_changed


def _link_of(container: Any, link: str, key: Any = None) -> Any:
    is_dict = isinstance(container, dict)
    has_key = key in (container if is_dict else range(len(container)))
    known = {
        "item": container[key] if has_key else NOTHING,
        "length": len(container),
        "container": type(container).__name__,
        **({"keys_as_text": repr(tuple(container)), "has_key": has_key} if is_dict else {}),
    }
    return known.get(link, NOTHING)
