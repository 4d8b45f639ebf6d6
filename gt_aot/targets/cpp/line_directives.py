"""`#line` directives, by which debuggers and sanitizers show a stencil's Python source."""

from __future__ import annotations

import json
from collections.abc import Iterator


def directive(file: str, line: int) -> str:
    return f"#line {line} {json.dumps(file, ensure_ascii=False)}"


def on_every_line(source: str, own_name: str) -> str:
    """A directive holds for one line, and counts on from there. So each is repeated, up to the
    next one or the end of its function. All else points at the generated file, `own_name`."""
    lines: list[str] = []
    for line in _with_repeats(source):
        lines.append(directive(own_name, len(lines) + 2) if line is None else line)
    return "\n".join(lines) + "\n"


def _with_repeats(source: str) -> Iterator[str | None]:
    yield None
    current, is_continued = "", False
    for line in source.removesuffix("\n").split("\n"):
        if line.lstrip().startswith("#line "):
            current = line.lstrip()
            continue
        if current and line == "}":
            current = ""
            yield None
        if current and not is_continued:
            yield current
        yield line
        is_continued = line.endswith("\\")
