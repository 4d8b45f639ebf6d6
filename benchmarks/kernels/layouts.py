"""Rewrites the kernels, which have the vertical last, for either place of the vertical."""

import ast

LAYOUTS = ("k_fastest", "k_slowest")


def points(*limits: int) -> list[tuple[int, ...]]:
    """Stands for one loop for each pair of limits."""
    raise NotImplementedError("`rewritten` takes its place")


def columns(ni: int, nj: int) -> list[tuple[int, int]]:
    """Stands for two loops. Arrays that the body makes first are made once for each `i`."""
    raise NotImplementedError("`rewritten` takes its place")


def rewritten(source: str, layout: str) -> str:
    tree = _Rewriter(layout == "k_slowest").visit(ast.parse(source))
    return ast.unparse(ast.fix_missing_locations(tree))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, vertical_first: bool) -> None:
        self.vertical_first = vertical_first

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        """Indices and shapes: all of three, and those of two that end in the vertical."""
        self.generic_visit(node)
        texts = [ast.unparse(each) for each in node.elts]
        if self.vertical_first and (len(texts) == 3 or texts[1:] in (["k"], ["NK"], ["0:NK"])):
            node.elts.insert(0, node.elts.pop())
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        if node.arg == "axis" and self.vertical_first:
            node.value = ast.Constant(0)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        call = node.iter
        kind = ast.unparse(call.func) if isinstance(call, ast.Call) else None
        if kind not in ("points", "columns"):
            return self.generic_visit(node)
        names = [each.id for each in node.target.elts]
        limits = [ast.unparse(each) for each in call.args]
        body = [self.visit(each) for each in node.body]
        if kind == "columns":
            return self._columns(limits, body)
        loops = list(zip(names, limits[::2], limits[1::2], strict=True))
        if self.vertical_first:
            loops.insert(0, loops.pop())
        # Counted from 0, Numba sees that no index is negative, and vectorises.
        shifts = [f"{name} = _{name} + {start}" for name, start, _ in loops]
        body = [*ast.parse("\n".join(shifts)).body, *body]
        for depth, (name, start, stop) in reversed(list(enumerate(loops))):
            counts = "range" if depth else "numba.prange"
            body = [_loop(f"for _{name} in {counts}({stop} - {start})", body)]
        return body[0]

    def _columns(self, limits: list[str], body: list[ast.stmt]) -> ast.AST:
        made = [each for each in body if "np." in ast.unparse(each)]
        rest, across = body[len(made) :], f"for j in range({limits[1]})"
        if not self.vertical_first:
            rest = [_loop(across, rest)]
        for number, statement in enumerate(rest if self.vertical_first else ()):
            if isinstance(statement, ast.For):
                statement.body = [_loop(across, statement.body)]
            else:
                rest[number] = _loop(across, [statement])
        return _loop(f"for i in numba.prange({limits[0]})", [*made, *rest])


def _loop(head: str, body: list[ast.stmt]) -> ast.stmt:
    loop = ast.parse(f"{head}: pass").body[0]
    loop.body = body
    return loop
