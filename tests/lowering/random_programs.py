"""Writes seeded random stencil programs, to be run optimised, unoptimised and as plain Python.

They use only `+ - * /`, comparisons and selections, so all three must give the same bits.
"""

import random

HEADER = """\
import dace
import numpy as np

N, M, K = (dace.symbol(name) for name in "NMK")
Field = dace.float64[N, M, K]
"""
ARGUMENTS = ("a", "b", "c")
SIZES = "NMK"


def module(seeds):
    return HEADER + "".join(_Writer(seed).program() for seed in seeds)


class _Writer:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        self.fields, self.lines = list(ARGUMENTS), []

    def program(self):
        kinds = [self.assignment, self.temporary, self.sweep, self.loops, self.repeated, self.slab]
        for _ in range(self.random.randint(2, 4)):
            self.random.choice(kinds)("    ")
        self.assignment("    ", self.random.choice(ARGUMENTS))
        head = f"def program{self.seed}(a: Field, b: Field, c: Field, w: dace.float64):"
        return "\n".join(["\n\n@dace.program", head, *self.lines, ""])

    def value(self, read, choose, depth=2):
        """Stays within about 1, whatever is read."""
        if depth == 0:
            return read()
        x, y = (self.value(read, choose, self.random.randrange(depth)) for _ in range(2))
        forms = [f"0.5 * ({x} + {y})", f"({x} * {y})", f"(w * {x} - 0.25 * {y})", x]
        forms += [f"({x} / (2.0 + {y} * {read()} * 0.125))", choose(f"{x} > 0.0", y, read())]
        return self.random.choice(forms)

    def array_value(self, index, fields=None):
        def read():
            return f"{self.random.choice(fields or self.fields)}[{index()}]"

        return self.value(read, lambda *parts: f"np.where({', '.join(parts)})")

    def slices(self, margins, shifted=True):
        starts = [self.random.randint(0, 2 * m) if shifted else m for m in margins]
        pairs = zip(starts, margins, SIZES, strict=True)
        return [f"{start}:{size} - {2 * m - start}" for start, m, size in pairs]

    def margins(self):
        return [self.random.choice((0, 0, 1)) for _ in SIZES]

    def assignment(self, indent, target=None):
        margins = self.margins()
        value = self.array_value(lambda: ", ".join(self.slices(margins)))
        place = ", ".join(self.slices(margins, shifted=self.random.random() < 0.2))
        operator = self.random.choice(("=", "=", "*="))
        target = target or self.random.choice(self.fields)
        self.lines.append(f"{indent}{target}[{place}] {operator} {value}")

    def temporary(self, indent):
        name = f"t{len(self.lines)}"
        self.lines.append(f"{indent}{name} = 0.75 * {self.array_value(lambda: ':, :, :')}")
        self.fields += [name, name]

    def slab(self, indent):
        """A temporary with a halo, read at several offsets."""
        name, axis = f"s{len(self.lines)}", self.random.randrange(3)

        def along(part):
            return ", ".join(part if each == axis else ":" for each in range(3))

        value = self.array_value(lambda: along(self.random.choice(("1:", ":-1"))))
        self.lines.append(f"{indent}{name} = 0.75 * {value}")
        difference = f"0.5 * ({name}[{along('1:')}] - {name}[{along(':-1')}])"
        target = self.random.choice(self.fields)
        self.lines.append(f"{indent}{target}[{along('1:-1')}] = {difference}")

    def sweep(self, indent):
        axis, margins = self.random.randrange(3), self.margins()
        size, spread = SIZES[axis], self.random.random() < 0.3
        limits = self.random.choice((f"1, {size} - 1", f"{size} - 2, 0, -1", f"1, {size} - 1, 2"))

        def index(shifted=True):
            parts = self.slices(margins, shifted and spread)
            parts[axis] = self.random.choice(("k - 1", "k", "k + 1")) if shifted else "k"
            return ", ".join(parts)

        carried = f"r{len(self.lines)}" if self.random.random() < 0.5 else None
        if carried:
            self.lines.append(f"{indent}{carried} = 0.5 * a[{index(False).replace('k', '0')}]")
        self.lines.append(f"{indent}for k in range({limits}):")
        for _ in range(self.random.randint(1, 2)):
            inner = indent + "    "
            if self.random.random() < 0.25:
                self.lines.append(
                    f"{inner}if {self.random.choice(('k > 2', 'w > 0.0', 'k % 2 == 0'))}:"
                )
                inner += "    "
            value = self.array_value(index)
            if carried:
                self.lines.append(f"{inner}{carried}[:] = 0.5 * ({carried} + {value})")
            target = self.random.choice(self.fields)
            self.lines.append(f"{inner}{target}[{index(False)}] = {carried or value}")

    def loops(self, indent):
        counters = self.random.sample(range(3), 3)
        for depth, axis in enumerate(counters):
            self.lines.append(
                f"{indent}{'    ' * depth}for {'ijk'[axis]} in range(1, {SIZES[axis]} - 1):"
            )
        inner, moving = indent + " " * 12, self.random.sample("ijk", self.random.randint(0, 2))

        def position(counter, size):
            if counter not in moving:
                return counter
            near = [f"{counter} - 1", counter, f"{counter} + 1"]
            wrapped = [f"({counter} + 3) % {size}", f"({counter} + {size} - 2) % {size}"]
            clamped = [f"min({counter} + 2, {size} - 1)", f"max({counter} - 3, 0)"]
            return self.random.choice(2 * near + wrapped + clamped)

        def read():
            return f"{self.random.choice(self.fields)}[{', '.join(map(position, 'ijk', SIZES))}]"

        def near_an_end():
            counter, size = self.random.choice(list(zip("ijk", SIZES, strict=True)))
            comparison = self.random.choice(("<", "<=", "==", "!=", ">=", ">"))
            limit = self.random.choice(("1", "3", f"{size} - 2", f"{size} - 4"))
            return f"{counter} {comparison} {limit}"

        def value():
            return self.value(read, lambda _, x, y: f"max({x}, {y})")

        name = f"x{len(self.lines)}"
        self.lines.append(f"{inner}{name} = 0.75 * {value()}")
        for _ in range(self.random.randint(0, 2)):
            condition = f"{read()} > {name}" if self.random.random() < 0.6 else near_an_end()
            self.lines += [f"{inner}if {condition}:", f"{inner}    {name} = {value()}"]
            if self.random.random() < 0.3:
                self.lines += [f"{inner}else:", f"{inner}    {name} = {name} * {value()}"]
        if self.random.random() < 0.3:
            self.lines.append(f"{inner}if {near_an_end()}:")
            inner += "    "
        self.lines.append(f"{inner}{self.random.choice(self.fields)}[i, j, k] = {name}")

    def repeated(self, indent):
        self.lines.append(
            f"{indent}for _step{len(self.lines)} in range({self.random.randint(2, 3)}):"
        )
        for _ in range(self.random.randint(1, 2)):
            self.assignment(indent + "    ")
