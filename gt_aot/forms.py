"""The forms that a setting can take: how each is read from TOML or a variable, and its schema."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


class Misfit(Exception):
    """A value is not of its form. `keys` is the way to it."""

    def __init__(self, cause: str, keys: tuple[str, ...] = ()) -> None:
        super().__init__(cause)
        self.keys = keys


@dataclass(frozen=True)
class Form:
    read: Callable[[Any], Any]
    schema: dict[str, Any]
    from_text: Callable[[str], Any] | None = None
    """Turns an environment variable into what `read` takes. Tables have no such spelling."""


def identifier(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def spelling(name: str) -> str:
    return name.replace("_", "-")


def suggestion(wrong: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(wrong, list(known), n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


def text(
    pattern: str, expected: str, *, fold: bool | tuple[str, ...] = (), numbers: bool = False
) -> Form:
    """`fold` says which words may come in any case: all, or those listed."""

    def read(value: Any) -> str:
        if isinstance(value, str) or (numbers and type(value) is int):
            word = str(value).strip()
            if fold is True or word.lower() in (fold or ()):
                word = word.lower()
            if re.fullmatch(pattern, word):
                return word
        raise _unexpected(expected, value)

    kind = ["string", "integer"] if numbers else "string"
    return Form(read, {"type": kind, "pattern": f"^({pattern})$"}, str)


def choice(*words: str) -> Form:
    either = text("|".join(words), " or ".join(map(json.dumps, words)), fold=True)
    return Form(either.read, {"enum": list(words)}, str)


def list_of(item: Form, *, may_be_empty: bool = False) -> Form:
    """One item stands for a list of one."""

    def read(value: Any) -> tuple[Any, ...]:
        items = [item.read(each) for each in (value if isinstance(value, list) else [value])]
        if not items and not may_be_empty:
            raise Misfit("the list is empty. Add an entry, or remove the key for its default.")
        return tuple({repr(each): each for each in items}.values())  # 2 and 2.0 both stay

    def from_text(words: str) -> list[str]:
        return re.findall(r"[^,;\s]+", words)

    several = {"type": "array", "items": item.schema, "minItems": int(not may_be_empty)}
    return Form(read, {"anyOf": [item.schema, several]}, from_text if item.from_text else None)


def table_of(entry: Form, key: Form | None = None) -> Form:
    """A table with keys of the user's choice, read as sorted pairs."""

    def read(value: Any) -> tuple[tuple[str, Any], ...]:
        return tuple(
            (_within(name, key, name) if key else name, _within(name, entry, value[name]))
            for name in sorted(_table(value))
        )

    names = {"propertyNames": key.schema} if key else {}
    return Form(read, {"type": "object", "additionalProperties": entry.schema, **names})


def record(make: Callable[..., Any], required: tuple[str, ...] = (), **entries: Form) -> Form:
    """A table with fixed keys, which become the keyword arguments of `make`."""
    keys = [spelling(name) for name in entries]

    def read(value: Any) -> Any:
        values = {}
        for key, entry in _table(value).items():
            name = identifier(key)
            if name not in entries:
                cure = suggestion(spelling(name), keys) or f" The keys are {', '.join(keys)}."
                raise Misfit(f"unknown key.{cure}", (key,))
            if name in values:
                raise Misfit("it is set in two spellings. Remove one.", (key,))
            values[name] = _within(key, entries[name], entry)
        for name in required:
            if name not in values:
                raise Misfit(f"`{spelling(name)}` is missing. Add it.")
        return make(**values)

    schema = {
        "type": "object",
        "properties": {spelling(name): form.schema for name, form in entries.items()},
        "required": [spelling(name) for name in required],
        "additionalProperties": False,
    }
    return Form(read, schema)


def _read_boolean(value: Any) -> bool:
    word = str(value).strip().lower()
    if word in ("true", "on", "yes", "1"):
        return True
    if word in ("false", "off", "no", "0"):
        return False
    raise _unexpected("true or false", value)


def _read_count(value: Any) -> int:
    if re.fullmatch(r"0*[1-9][0-9]{0,8}", str(value).strip()):
        return int(value)
    raise _unexpected("a whole number from 1", value)


def _read_scalar(value: Any) -> bool | int | float | str:
    if isinstance(value, bool | int | float | str):
        return value
    raise _unexpected("a number, true, false or the text of an external", value)


BOOLEAN = Form(_read_boolean, {"type": "boolean"}, str)
COUNT = Form(_read_count, {"type": "integer", "minimum": 1}, str)
SCALAR = Form(_read_scalar, {"type": ["boolean", "number", "string"]})


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _unexpected("a table", value)
    return value


def _within(key: str, form: Form, value: Any) -> Any:
    try:
        return form.read(value)
    except Misfit as misfit:
        raise Misfit(str(misfit), (key, *misfit.keys)) from None


def _unexpected(expected: str, value: Any) -> Misfit:
    return Misfit(f"expected {expected}, got {json.dumps(value, default=str, ensure_ascii=False)}.")
