"""What hosts call a step's inputs: the path as the source spells it, or its shortest unique end."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from gt_aot.frontends.steps.trace import Input

DATA_LINKS = ("argument", "result", "attribute", "item", "cell", "default", "external")

_LONGEST = 63
"""As in Fortran."""
_OF_WRAPPERS = ("keywords", "args", "func")


def is_data(path: Input) -> bool:
    """As opposed to what is only asked about the model's objects, such as a type or a length."""
    return path.link in DATA_LINKS


def full_name(path: Input, properties: Mapping[Input, str]) -> str:
    if path.parent is None:
        return str(path.key[0]) if path.key else path.link
    own = f".{properties[path]}" if path in properties else path.text.removeprefix(path.parent.text)
    return full_name(path.parent, properties) + own


def short_names(
    groups: Sequence[Sequence[Input]], properties: Mapping[Input, str], taken: set[str]
) -> dict[Input, str]:
    """The paths of a group share one. `taken` is in lower case, and gets the new ones."""
    words = [_words(group[0], properties) for group in groups]
    ends = Counter(end.lower() for each in words for end in _ends(each))
    found = {}
    for group, own in sorted(zip(groups, words, strict=True), key=lambda each: len(each[1])):
        *shorter, whole = _ends(own) or ["input"]
        unique = (end for end in shorter if ends[end.lower()] == 1 and end.lower() not in taken)
        name = stem = next(unique, whole)[-_LONGEST:].lstrip("_0123456789")
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{stem[: _LONGEST - 6]}_{number}"
        taken.add(name.lower())
        found.update(dict.fromkeys(group, name))
    return found


def _words(path: Input, properties: Mapping[Input, str]) -> list[str]:
    words = []
    for each in path.lineage:
        key = each.key[0] if each.key else each.link
        text = properties.get(each) or str(key.key[-1] if isinstance(key, Input) else key)
        if each is path or each.link != "attribute" or text not in _OF_WRAPPERS:
            words.append("_".join(re.findall("[A-Za-z0-9]+", text)))
    return [each for each in words if each]


def _ends(words: list[str]) -> list[str]:
    """From the shortest on."""
    ends = ("_".join(words[start:]) for start in reversed(range(len(words))))
    return [each for each in ends if each[0].isalpha()]
