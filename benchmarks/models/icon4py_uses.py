"""The whole numbers that icon4py's own code passes to its programs, read from its source."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path

import icon4py.model.common

ROOT = Path(icon4py.model.common.__file__).parents[3]
SOURCES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file.read_text()
    for file in ROOT.glob("icon4py/model/**/*.py")
}


def integer_arguments(program: str, levels: int) -> dict[str, int]:
    """Those that follow from the count of levels. Of several uses, the one over most levels."""
    uses = [
        {name: x for name, node in _keywords(call) for x in _values(node, tree, levels)}
        for tree in (ast.parse(text) for text in SOURCES.values() if program in text)
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and _runs(call, program)
    ]
    return max(
        uses, key=lambda x: x.get("vertical_end", 0) - x.get("vertical_start", 0), default={}
    )


def _runs(call: ast.Call, program: str) -> bool:
    """By calling it, or by handing it to `setup_program` or a field's provider."""
    named = [call.func, *(each.value for each in call.keywords if each.arg in ("program", "func"))]
    return any(ast.unparse(x).partition(".with_")[0].split(".")[-1] == program for x in named)


def _keywords(call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
    for keyword in call.keywords:
        if isinstance(keyword.value, ast.Dict):
            entries = zip(keyword.value.keys, keyword.value.values, strict=True)
            yield from ((key.value, x) for key, x in entries if isinstance(key, ast.Constant))
        elif keyword.arg:
            yield keyword.arg, keyword.value


def _values(node: ast.expr, module: ast.Module, levels: int) -> list[int]:
    """One, or none where it depends on more than the count of levels."""
    attributes = {
        ast.unparse(each.targets[0]): each.value
        for each in ast.walk(module)
        if isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Attribute)
    }

    def evaluate(node: ast.expr) -> int:
        match node:
            case ast.Constant(int() as value):
                return value
            case ast.Call(ast.Attribute(attr="int32"), [inner]):
                return evaluate(inner)
            case ast.BinOp(left, ast.Add(), right):
                return evaluate(left) + evaluate(right)
            case ast.BinOp(left, ast.Sub(), right):
                return evaluate(left) - evaluate(right)
        text = ast.unparse(node)
        if text in attributes:
            return evaluate(attributes.pop(text))
        if text.endswith(("num_levels", "nlev")):
            return levels
        raise LookupError(text)

    with contextlib.suppress(LookupError):
        return [evaluate(node)]
    return []
