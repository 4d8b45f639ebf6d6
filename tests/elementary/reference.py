"""Arguments for the elementary functions, their errors beside mpmath, and stencils of them."""

import math

import numpy as np
from mpmath import mp, mpf

EXACT = {
    **{name: getattr(mp, name) for name in ("exp", "expm1", "log", "log10", "log1p", "erf")},
    **{name: getattr(mp, name) for name in ("sin", "cos", "tan", "atan", "asin", "acos")},
    **{name: getattr(mp, name) for name in ("sinh", "cosh", "tanh", "atan2")},
    "exp2": lambda x: mp.power(2, x),
    "log2": lambda x: mp.log(x, 2),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "pow": mp.power,
}
NAMES = sorted(EXACT)
BINARY = ("atan2", "pow")
DTYPES = ("float64", "float32")

_PROGRAM = """
@dace.program
def {program}(which: dace.int32, x: dace.{dtype}[N], y: dace.{dtype}[N], out: dace.{dtype}[N]):
"""
_LOOP = """\
    if which == {number}:
        for i in dace.map[0:N]:
            with dace.tasklet:
                a << x[i]
                b << y[i]
                c >> out[i]
                c = {call}
"""


def programs(prefix=""):
    """One for each type. `which` is the place of a function in NAMES."""
    calls = ({"pow": "a ** b", "atan2": "atan2(a, b)"}.get(x, f"{x}(a)") for x in NAMES)
    loops = "".join(_LOOP.format(number=n, call=each) for n, each in enumerate(calls))
    return "".join(_PROGRAM.format(program=prefix + x, dtype=x) + loops for x in DTYPES)


def samples(name, dtype, count):
    """Two arrays of finite numbers: so many of each kind, and then the hard cases."""
    generator, limits = np.random.default_rng(NAMES.index(name)), np.finfo(dtype)

    def uniform(low, high):
        return generator.uniform(low, high, count)

    def signed(sizes):
        return sizes * generator.choice([-1, 1], count)

    def kinds():
        yield from (uniform(-size, size) for size in (1, 4, 25, 1.1 * math.log(limits.max)))
        yield signed(np.exp2(uniform(limits.minexp - limits.nmant, limits.maxexp - 0.01)))
        yield signed(np.exp2(uniform(-60, 60)))
        yield signed(1 + signed(np.exp2(uniform(-limits.nmant, 0))))
        yield np.round(np.exp2(uniform(0, 40))) * np.pi / 2
        yield np.round(uniform(-40, 40)) * math.log(2) / 4 + uniform(-0.01, 0.01)

    x, y = (np.concatenate(list(kinds())) for _ in range(2))
    generator.shuffle(y)
    if name == "pow":  # most results then lie in range, and many near its ends
        x[::2] = abs(x[::2]).clip(1e-30, 1e30).astype(dtype)
        x[::4] = generator.uniform(0.6, 1.5, x[::4].size).astype(dtype)
        logs = generator.uniform(-1.1, 1.1, x[::2].size) * math.log(limits.max)
        y[::2] = logs / np.where(x[::2] == 1, 1, np.log(x[::2]))
        y[1::4] = np.round(generator.uniform(-9, 9, y[1::4].size))
    # Of all numbers of each type, these lie closest to a multiple of π/2.
    closest = 6381956970095103 * 2.0**797 if dtype == "float64" else 16367173 * 2.0**72
    edges = [closest, limits.max, limits.tiny, limits.smallest_subnormal, math.log(limits.max)]
    edges += [math.log(limits.tiny), math.log(limits.smallest_subnormal), 0.5**0.5, 2**14, 2**30]
    edges = np.array([*edges, limits.maxexp, limits.minexp, 1, 8, 27, 1000], dtype)
    edges = np.concatenate([edges, np.nextafter(edges, 0), -edges])
    return np.concatenate([x, edges]).astype(dtype), np.concatenate([y, edges[::-1]]).astype(dtype)


def special_values(dtype):
    """Every pair of them."""
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, 0.5, 1, 2, 3, 2.5, 1e4, limits.max, np.inf]
    values = np.array([*sizes, *(-float(each) for each in sizes), np.nan], dtype)
    return [each.ravel() for each in np.meshgrid(values, values)]


def error_in_ulps(name, x, y, result):
    limits, operands = np.finfo(result.dtype), [float(x), float(y)][: 1 + (name in BINARY)]
    if name in ("exp", "exp2", "expm1", "sinh", "cosh", "tanh", "erf"):
        operands[0] = min(max(operands[0], -1e4), 1e4)  # mpmath would take long over the rest
    with mp.workprec(120):
        if name == "pow" and x and abs(mpf(operands[1]) * mp.log(abs(operands[0]))) > 1e4:
            operands[1] = math.fmod(operands[1], 2) + 2 * math.trunc(
                math.copysign(5e3, y) / abs(math.log(abs(x)))
            )
        try:
            exact = EXACT[name](*map(mpf, operands))
        except ZeroDivisionError:
            return 0 if np.isinf(result) else math.inf
        if name == "atan2" and x == 0:  # mpmath has no -0
            exact = math.copysign(1, x) * (mp.pi if np.signbit(y) else 0)
        if mp.im(exact):
            return 0 if np.isnan(result) else math.inf
        if np.isnan(result):
            return math.inf
        beyond = mpf(2) ** limits.maxexp  # where infinity stands, among the numbers
        exact, got = (
            min(max(each, -beyond), beyond) for each in (mp.re(exact), mpf(float(result)))
        )
        exponent = max(mp.frexp(exact)[1] - 1, limits.minexp) if exact else limits.minexp
        return float(abs(got - exact) / mpf(2) ** (exponent - limits.nmant))


def largest_error(name, x, y, results):
    """In ULP, with the arguments that give it."""
    return max((error_in_ulps(name, *each), *each[:2]) for each in zip(x, y, results, strict=True))
