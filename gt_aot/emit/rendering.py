"""Fills the templates, and keeps users' text from becoming code."""

from __future__ import annotations

import functools
import inspect
import re
from pathlib import Path

import jinja2


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)


def load_templates() -> None:
    """Compiles them all, which `render` would do at the first use of each."""
    for name in _environment().list_templates(["jinja"]):
        _environment().get_template(name)


def c_string(text: str) -> str:
    """A C string literal. Octal escapes end after three digits, whatever follows."""
    plain = re.compile(rb"[ !#->@-\[\]-~]")
    parts = (chr(b) if plain.match(bytes([b])) else f"\\{b:03o}" for b in text.encode())
    return f'"{"".join(parts)}"'


def comment_lines(text: str | None) -> list[str]:
    """Lines that can neither end a comment nor continue it, also under the C preprocessor."""
    lines = []
    for line in inspect.cleandoc(text or "").splitlines():
        printable = "".join(c if c.isprintable() else " " for c in line)
        parted = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable).rstrip()
        lines.append(f"{parted} ." if parted.endswith("\\") else parted)
    return lines


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(c_string=c_string, comment_lines=comment_lines, repr=repr)
    return environment
