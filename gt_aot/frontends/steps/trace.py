"""A trace's file. It has Python's syntax, but is only ever parsed."""

from __future__ import annotations

import ast
import hashlib
import keyword
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gt_aot.errors import BuildError
from gt_aot.runtime.python.step_paths import LINKS
from gt_aot.step import FOLDER, VERSION, StepSettings

RECORD_AGAIN = "Record it again, with `gt-aot record -- COMMAND`."

_VARIANT = "def variant():"
_DECLARATIONS = ("parameters", "instance", "takes", "opaque", "default", "named", "twins")


@dataclass(eq=False)
class Input:
    text: str
    parent: Input | None
    link: str
    key: tuple[Any, ...]
    children: dict[tuple[str, str], Input] = field(default_factory=dict)

    @property
    def root(self) -> Input:
        return self.parent.root if self.parent else self

    @property
    def lineage(self) -> list[Input]:
        return [*(self.parent.lineage if self.parent else ()), self]


class Inputs:
    """One for each path, and a parent before its children."""

    def __init__(self) -> None:
        self.all: list[Input] = []
        self._roots: dict[tuple[str, str], Input] = {}

    def follow(self, parent: Input | None, link: str, *key: Any) -> Input:
        spelt = "".join(each.text if isinstance(each, Input) else repr(each) for each in key)
        siblings = parent.children if parent else self._roots
        if (link, spelt) not in siblings:
            start = f"{parent.text}." if parent else ""
            text = f"{start[:-1]}[{spelt}]" if link == "item" else f"{start}{link}({spelt})"
            if link in ("attribute", "argument") and _is_name(key[0]):
                text = start + key[0]
            siblings[link, spelt] = Input(text, parent, link, key)
            self.all.append(siblings[link, spelt])
        return siblings[link, spelt]


@dataclass(frozen=True)
class Result:
    name: str


@dataclass(frozen=True)
class Operation:
    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Result | None
    line: int


@dataclass(frozen=True)
class Branch:
    condition: Any
    then: list[Operation | Branch]
    otherwise: list[Operation | Branch]
    line: int


Block = list[Operation | Branch]


@dataclass
class Trace:
    file: Path
    checksum: str
    settings: StepSettings
    sources: dict[str, str]
    inputs: Inputs
    declarations: list[Operation]
    variants: list[Block]
    declaration_lines: list[str]
    variant_texts: list[str]

    def declared(self, name: str) -> Iterator[tuple[Any, ...]]:
        return (each.arguments for each in self.declarations if each.name == name)


def file_of(root: Path, step: str) -> Path:
    return root / FOLDER / f"{step}.trace"


def as_text(
    settings: StepSettings,
    sources: Mapping[str, str],
    declarations: Iterable[str],
    variants: Iterable[str],
) -> str:
    lines = [
        "# Written by `gt-aot record`. It is data in Python's syntax, and is never run.",
        f"version({VERSION})",
        f"function({settings.function!r})",
        *(f"host_call({each!r})" for each in settings.host_calls),
        *(f"source({module!r}, {digest!r})" for module, digest in sorted(sources.items())),
        *sorted(set(declarations)),
        *(line for body in sorted(variants) for line in ("", _VARIANT, *body.split("\n"))),
        "",
    ]
    return "\n".join((*lines, f"checksum({_checksum(lines)!r})", ""))


def read(file: Path) -> Trace:
    try:
        text = file.read_text(encoding="utf-8-sig")
        found = re.search(r"^version\((\d+)\)$", text, re.MULTILINE)
        if found and int(found[1]) > VERSION:
            raise BuildError(
                f"{file} has version {found[1]}, and this gt-aot reads up to {VERSION}. Upgrade"
                " gt-aot, or delete the file and record again."
            )
        *lines, last = text.rstrip().split("\n")
        if last != f"checksum({_checksum(lines)!r})":
            raise ValueError("its checksum is wrong")
        return _Parser().trace(file, lines)
    except OSError as error:
        raise BuildError(f"cannot read {file}: {error.strerror}.") from None
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError) as error:
        raise damaged(file, str(error)) from None


def damaged(file: Path, cause: str) -> BuildError:
    return BuildError(f"{file} is damaged: {cause}. {RECORD_AGAIN}")


def _checksum(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


def _is_name(text: object) -> bool:
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


class _Parser:
    def __init__(self) -> None:
        self._inputs = Inputs()

    def trace(self, file: Path, lines: list[str]) -> Trace:
        nodes = ast.parse("\n".join(lines)).body
        functions = [each for each in nodes if isinstance(each, ast.FunctionDef)]
        head = [self._operation(each) for each in nodes if not isinstance(each, ast.FunctionDef)]
        declarations = [each for each in head if each.name in _DECLARATIONS]

        def said(name: str) -> list[tuple[Any, ...]]:
            return [each.arguments for each in head if each.name == name]

        return Trace(
            file,
            _checksum(lines),
            StepSettings(said("function")[0][0], tuple(x for (x,) in said("host_call"))),
            dict(said("source")),
            self._inputs,
            declarations,
            [self._block(each.body) for each in functions],
            [lines[each.line - 1] for each in declarations],
            ["\n".join(lines[each.lineno : each.end_lineno]) for each in functions],
        )

    def _block(self, nodes: list[ast.stmt]) -> Block:
        return [
            Branch(self._operand(x.test), self._block(x.body), self._block(x.orelse), x.lineno)
            if isinstance(x, ast.If)
            else self._operation(x)
            for x in nodes
            if not isinstance(x, ast.Pass)
        ]

    def _operation(self, node: ast.stmt) -> Operation:
        match node:
            case ast.Expr(ast.Call(ast.Name(name)) as call):
                result = None
            case ast.Assign([ast.Name(target)], ast.Call(ast.Name(name)) as call):
                result = Result(target)
            case _:
                raise ValueError(f"line {node.lineno} holds no operation")
        keywords: dict[str, Any] = {}
        for each in call.keywords:
            value = self._operand(each.value)
            keywords.update({each.arg: value} if each.arg else value)
        return Operation(name, tuple(map(self._operand, call.args)), keywords, result, node.lineno)

    def _operand(self, node: ast.expr) -> Any:
        follow = self._inputs.follow
        match node:
            case ast.Name(name):
                return (
                    Result(name) if re.fullmatch(r"_\d+", name) else follow(None, "argument", name)
                )
            case ast.Call(ast.Name("float"), [ast.Constant(str(text))]):
                return float(text)
            case ast.Call(ast.Name("module" | "step" as root), keys):
                return follow(None, root, *map(ast.literal_eval, keys))
            case ast.Call(ast.Attribute(owner, link), keys) if link in LINKS and len(keys) < 2:
                return follow(self._input(owner), link, *map(self._operand, keys))
            case ast.Attribute(owner, name):
                return follow(self._input(owner), "attribute", name)
            case ast.Subscript(owner, key):
                return follow(self._input(owner), "item", self._operand(key))
            case ast.Tuple(items):
                return tuple(map(self._operand, items))
            case ast.List(items):
                return list(map(self._operand, items))
            case ast.Dict(keys, values):
                known = (ast.literal_eval(each or "") for each in keys)
                return dict(zip(known, map(self._operand, values), strict=True))
        value = ast.literal_eval(node)
        if value is not None and type(value) not in (bool, int, float, str):
            raise ValueError(f"line {node.lineno} holds an unknown constant")
        return value

    def _input(self, node: ast.expr) -> Input:
        if not isinstance(found := self._operand(node), Input):
            raise ValueError(f"line {node.lineno} holds a path with no start")
        return found
