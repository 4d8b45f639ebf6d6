"""Python's names as names that C, C++ and Fortran accept."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

FORTRAN_LIMIT = 63

C_RESERVED = frozenset((Path(__file__).parent / "c_reserved_words.txt").read_text().split())


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def ascii_name(name: str) -> str:
    """Dots become underscores, and any other foreign character becomes `u` and its code point."""
    text = "".join(
        c if c.isascii() and (c.isalnum() or c == "_") else f"u{ord(c):04x}"
        for c in name.replace(".", "_")
    )
    return text if text[:1].isalpha() else f"x{text}"


def c_prefix(package: str) -> str:
    return ascii_name(package)


def c_name(name: str) -> str:
    text = ascii_name(name)
    return f"{text}_" if text in C_RESERVED or text.lower().startswith("gt_aot") else text


def c_names(names: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """A distinct C and C++ name for each name of one scope."""
    spellings = {name: c_name(name) for name in names}
    return distinct({name: s + "_" * (s in taken) for name, s in spellings.items()})


def fortran_names(spellings: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """A distinct Fortran name for each key of one scope. `taken` is in lower case."""

    def spell(key: str, wanted: str) -> str:
        text = ascii_name(wanted)
        text += "_" * text.lower().startswith("gt_aot")
        while text.lower() in taken:
            text += "_"
        return text if len(text) <= FORTRAN_LIMIT else _marked(text, key)

    return distinct({key: spell(key, wanted) for key, wanted in spellings.items()}, str.lower)


def distinct(spellings: Mapping[str, str], fold: Callable[[str], str] = str) -> dict[str, str]:
    """Where spellings clash, all but the one that is its own key get a hash of their key."""
    rivals = defaultdict(list)
    for key, spelling in spellings.items():
        rivals[fold(spelling)].append(key)
    return {
        key: spelling
        if len(rivals[fold(spelling)]) == 1 or key == fold(spelling)
        else _marked(spelling, key)
        for key, spelling in spellings.items()
    }


def _marked(spelling: str, key: str) -> str:
    return f"{spelling[: FORTRAN_LIMIT - 7]}_{digest(key, 6)}"


def inner_path(package: str, module: str) -> tuple[str, ...]:
    """A source module's place below `<package>.aot`."""
    if module == package:
        return ()
    return tuple(module.removeprefix(f"{package}.").split("."))


def shim_module(package: str, module: str) -> str:
    return ".".join((package, "aot", *inner_path(package, module)))
