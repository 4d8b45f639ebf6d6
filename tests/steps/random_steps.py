"""Writes seeded steps: branches on numbers, swaps, views, cached values, loops and early exits."""

import random
import textwrap

PRELUDE = """
import types

from . import halo


class Base:
    def __init__(self, ops, xp, generator, shape):
        def array():
            return xp.asarray(generator.integers(-8, 8, shape) / 4)

        def part():
            return types.SimpleNamespace(u=array(), x=float(generator.normal()))

        self.ops, self.halo = ops, halo.Halo()
        self.a, self.b, self.levels = array(), array(), [array(), array()]
        self.left, self.right = part(), part()
        self.x, self.y = map(float, generator.normal(size=2))
        self.count, self.now = int(generator.integers(5)), int(generator.integers(2))
        self.key, self.cached = None, 0.0
"""

POOLS = (
    ("self.a", "self.b", "mine"),
    ("self.levels[self.now]", "self.levels[1 - self.now]", "self.levels[-1]"),
    ("self.left.u", "self.right.u", "part.u"),
    ("u",),
)
"""The arrays of one pool may be the same, and those of two never are."""
VARIABLES = ("p", "q", "self.x", "self.y", "self.left.x", "self.right.x", "part.x")
SWAPS = (
    "self.a, self.b = self.b, self.a",
    "self.left, self.right = self.right, self.left",
    "self.now = 1 - self.now",
    "self.levels.reverse()",
    "mine = self.b",
    "part = self.right",
    "p, self.x = self.x, p",
    "self.count += 1",
)
ROWS = ("0", "-1", "self.count % 3", "self.now")


def source(seeds):
    classes = "".join(_Writer(seed).case() for seed in seeds)
    return f"{PRELUDE}{classes}\n\nCASES = [{', '.join(f'Case{seed}' for seed in seeds)}]\n"


class _Writer:
    def __init__(self, seed):
        self._seed, self._random = seed, random.Random(seed)
        self._pick = self._random.choice

    def case(self):
        body = [
            "p, q, mine, part = dt, 1, self.a, self.left",
            self._block(12, 0, False),
            "return p",
        ]
        step = "def step(self, u, dt, passes, flag):\n" + _indented("\n".join(body))
        return f"\n\nclass Case{self._seed}(Base):\n{_indented(step)}\n"

    def _array(self):
        return self._pick(self._pick(POOLS))

    def _number(self, depth=2):
        if not depth or self._random.random() < 0.3:
            return self._pick((*VARIABLES, "dt", "self.count", "self.cached", "0.75", "-2"))
        a, b = self._number(depth - 1), self._number(depth - 1)
        forms = (
            f"({a} + {b})",
            f"({a} - {b})",
            f"({a} * {b}) % 3",
            f"{a} / (1 + abs({b}))",
            f"min({a}, {b})",
            f"({a} if {self._condition(depth - 1)} else {b})",
        )
        if self._random.random() < 0.1:
            return self._pick(
                (f"float({self._array()}[1:].max())", f"float({self._array()}[1, 2])")
            )
        return self._pick(forms)

    def _condition(self, depth=1):
        comparison = f"{self._number(depth)} {self._pick('<>')} {self._number(depth)}"
        return self._pick(
            (comparison, "flag", f"not flag and {comparison}", f"self.count % 2 or {comparison}")
        )

    def _block(self, count, depth, is_in_loop):
        return "\n".join(self._statement(depth, is_in_loop) for _ in range(count))

    def _statement(self, depth, is_in_loop):
        first, second = map(self._pick, self._random.sample(POOLS, 2))
        number, row = self._number, self._pick(ROWS)
        simple = (
            lambda: f"{self._pick(VARIABLES)} = {number()}",
            lambda: f"{self._pick(VARIABLES)} += {number(1)}",
            lambda: self._pick(SWAPS),
            lambda: self._pick(SWAPS),
            lambda: f"self.ops.scale({first}[{row}:], 0.5, {number()})",
            lambda: f"self.ops.blend({first}, target={second}, weight=({number()}) % 1)",
            lambda: f"{first}[{row}, ::-1] = {self._array()}[{self._pick(ROWS)}]",
            lambda: f"{first}[1:, {self._pick(ROWS)}] = {number()}",
            lambda: f"{first}[1:] = {self._array()}[:-1].copy()",
            lambda: f"self.halo.exchange({first}, {second}[:, 1:])",
            lambda: f"if dt != self.key:\n    self.key, self.cached = dt, {number()}",
        )
        if depth == 3 or self._random.random() < 0.7:
            return self._pick(simple)()

        def inner(loops=is_in_loop):
            return _indented(self._block(self._random.randint(1, 3), depth + 1, loops))

        leave = self._pick(("break", "continue")) if is_in_loop else f"return {number()}"
        return self._pick(
            (
                lambda: f"if {self._condition()}:\n{inner()}",
                lambda: f"if {self._condition()}:\n{inner()}\nelse:\n{inner()}",
                lambda: f"if {self._condition()}:\n{inner()}\n    {leave}",
                lambda: f"for q in range({self._pick(('passes', '1, 3'))}):\n{inner(True)}",
                lambda: f"for mine in (self.b, self.a):\n{inner(True)}\nelse:\n{inner()}",
            )
        )()


def _indented(text):
    return textwrap.indent(text, "    ")
