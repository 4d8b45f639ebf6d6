"""Steps that are written by hand. `ops` has the stencils, as programs, as shims or in NumPy."""

import contextlib
import dataclasses
import enum
import functools
import logging
import math
from typing import NamedTuple

import numpy as np

from . import halo

log = logging.getLogger(__name__)
GRAVITY = 9.81


class Scheme(enum.Enum):
    EULER = "euler"
    HEUN = "heun"


@dataclasses.dataclass
class State:
    u: object
    time: float = 0.0


class Weights(NamedTuple):
    old: float
    new: float = 0.25


class Levels:
    def __init__(self, first, second):
        self.__first, self.__second = first, second

    @property
    def now(self):
        return self.__first

    @property
    def new(self):
        return self.__second

    def swap(self):
        self.__first, self.__second = self.__second, self.__first

    def __iter__(self):
        yield self.__first
        yield self.__second


class Base:
    def damp(self, a, dt, rate=0.5):
        self.ops.scale(a, math.exp(-rate * dt), 0.0)


class Core(Base):
    def __init__(self, ops, xp=np, shape=(6, 5), scheme=Scheme.EULER, exchanger=halo.Halo):
        values = np.random.default_rng(1).random((5, *shape))
        first, second, self.forcing, self.left, self.right = map(xp.array, values)
        self.ops, self.xp, self.scheme, self.halo = ops, xp, scheme, exchanger()
        self.levels = Levels(State(first), State(second))
        self.edge = self.forcing[:, 0]
        self.relax = functools.partial(ops.blend, self.forcing, weight=0.125)
        self.pair = (self.left, self.right)
        self.rate, self.steps, self.latest_dt, self.factor = 0.5, 0, None, 0.0
        self.peak = xp.zeros(())
        self.spare = None

    def damp(self, a, dt):
        super().damp(a, dt, self.rate)

    @contextlib.contextmanager
    def counted(self):
        yield self.steps
        self.steps += 1

    def advance(self, tracer, dt: float, is_first=False):
        log.info(f"step {self.steps} of {dt:.1f} s")
        now, new = self.levels
        with self.counted():
            if dt != self.latest_dt:
                self.factor, self.latest_dt = 1 / (1 + GRAVITY * dt), dt
            new.u[...] = now.u
            self.ops.scale(new.u, self.factor, self.edge[2])
            if is_first:
                self.relax(new.u)
            match self.scheme:
                case Scheme.HEUN:
                    self.ops.blend(now.u, new.u)
                case _:
                    self.damp(new.u, dt)
            self.halo.exchange(new.u, tracer, width=2)
            self.ops.blend(new.u[1:-1], tracer[1:-1], Weights(dt).new)
            self.edge[:] = new.u[:, 1]
        new.time = now.time + dt
        self.peak = self.xp.maximum(self.peak, self.xp.abs(tracer).max())
        self.levels.swap()

    def adapt(self, limit):
        """Arrays' contents and a callback decide."""
        request = self.halo.start(self.left)
        scratch = self.xp.zeros_like(self.left)
        self.ops.blend(self.right, scratch)
        request.wait()
        peak = halo.over_all_ranks(scratch.max() * self.rate)
        if not math.isfinite(peak):
            raise FloatingPointError("the run has blown up")
        if peak > limit:
            self.ops.scale(self.left, limit / peak, scratch[1:, ::2].sum())
        self.pair = self.pair[::-1]
        self.pair[0][0, :] = peak
        return peak, self.pair[1]

    def repeat(self, passes, extra=None):
        for number in range(passes):
            self.ops.shift_rows(self.left, number + 1, extra)
        doubled, first = self.ops.doubled_and_first(self.left)
        self.ops.blend(doubled, self.right, first)

    def prepare(self, is_sorted):
        if self.spare is None:
            self.spare = self.xp.empty_like(self.left)
        self.spare[...] = self.left
        if is_sorted:
            self.spare.sort()

    def drift(self, dt):
        """The host needs no value from an array."""
        now, new = self.levels
        change = self.xp.zeros_like(now.u)
        self.ops.blend(self.forcing, change, dt)
        new.u[...] = now.u
        self.halo.exchange(new.u, width=2)
        self.ops.blend(change, new.u)
        self.peak = self.xp.maximum(self.peak, new.u.max())
        self.levels.swap()

    def meddled(self):
        halo.meddle(self)
        self.ops.scale(self.left, self.rate, 0.0)


def moved(source, target):
    target.u = source.u
    source.time = 1.0
    return target.time


def calculate(name, a, b):
    operations = {
        "+": lambda: a + b,
        "-": lambda: a - b,
        "*": lambda: a * b,
        "/": lambda: a / b,
        "//": lambda: a // b,
        "%": lambda: a % b,
        "**": lambda: a**b,
        "&": lambda: a & b,
        "^": lambda: a ^ b,
        "<<": lambda: a << b,
        ">>": lambda: a >> b,
        "<": lambda: a < b,
        ">=": lambda: a >= b,
        "==": lambda: a == b,
        "neg": lambda: -a,
        "~": lambda: ~a,
        "abs": lambda: abs(a),
        "int": lambda: int(a),
        "round": lambda: round(a),
        "min": lambda: min(a, b),
        "or": lambda: a or b,
        "floor": lambda: math.floor(a),
        "log": lambda: math.log(a),
        "sqrt": lambda: np.sqrt(a),
        "maximum": lambda: np.maximum(a, b),
        "power": lambda: np.power(a, 2),
        "float32": lambda: np.float32(a),
    }
    for key, operation in operations.items():
        if key == name:
            return operation()
    return [*operations]


def shuffle(source, target, first, stop, stride):
    target[first:stop:stride, ...] = source.T[None, first]
    target[1:, :-1] = target[:-1, 1:]
    part = source[::stride, first:]
    return part.sum(), np.mean(source), np.min(abs(part)), part.any(), part.all(), part.size


AWKWARD = ('"; */ !$&\n\\', "größe", "Stat", "stat", "x" * 70, "x" * 71)


def awkward(fields, end):
    for key in AWKWARD:
        fields[key][0] = end
    setattr(fields["owner"], "not a name", end)
