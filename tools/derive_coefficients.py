"""Derives the constants of the elementary functions, and writes their header.

    python tools/derive_coefficients.py

Each polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to the minimax
one. Its coefficients are rounded one at a time, and the rest are fitted again to make up for that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import jinja2
from mpmath import mp, mpf

HEADER = Path(__file__).parents[1] / "gt_aot/runtime/native/include/gt_aot/elementary/constants.hpp"
PRECISIONS = (53, 24)
NODES = 120
WORKING_BITS = 500
WORDS_OF_TWO_OVER_PI = 20
"""Of 64 bits: enough for the largest `float64`."""


@dataclass(frozen=True)
class Series:
    meaning: str
    function: Callable[[mpf], mpf]
    interval: tuple[float, float]
    terms: tuple[int, int]
    """For `float64` and for `float32`."""
    weight: Callable[[mpf], mpf]
    """How much an error in it changes the result, relative to that."""


def odd(function: Callable[[mpf], mpf]) -> Callable[[mpf], mpf]:
    """The S of function(x) = x + x³ S(x²)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


log_series = odd(lambda u: 2 * mp.atanh(u / 2))
REDUCED_EXP, REDUCED_LOG, REDUCED_ANGLE = (-0.348, 0.348), (0, 0.1178), (0, 0.622)
SERIES = {
    "exp": Series(
        "exp(x) = 1 + x + x² S(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        REDUCED_EXP,
        (10, 5),
        lambda x: x**2 / mp.exp(x),
    ),
    "expm1": Series(
        "exp(x) = 1 + x + x²/2 + x³ S(x)",
        lambda x: (mp.expm1(x) - x - x**2 / 2) / x**3,
        REDUCED_EXP,
        (10, 5),
        lambda x: x**2,
    ),
    "tanh": Series("tanh(x) = x + x³ S(x²)", odd(mp.tanh), (0, 0.0376), (6, 4), lambda z: z),
    "log": Series("2 atanh(u/2) = u + u³ S(u²)", log_series, REDUCED_LOG, (7, 3), lambda z: z),
    "long_log": Series(
        "2 atanh(u/2) = u + u³/12 + u⁵ S(u²)",
        lambda z: (log_series(z) - mpf(1) / 12) / z,
        REDUCED_LOG,
        (8, 3),
        lambda z: z**2,
    ),
    "inverse_cbrt": Series(
        "1 / cbrt(x + 4) = S(x), roughly",
        lambda x: 1 / mp.cbrt(x + 4),
        (-3.3, 1.7),
        (10, 6),
        lambda x: mp.cbrt(x + 4),
    ),
    "sin": Series("sin(x) = x + x³ S(x²)", odd(mp.sin), REDUCED_ANGLE, (7, 4), lambda z: z),
    "cos": Series(
        "cos(x) = 1 - x²/2 + x⁴ S(x²)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        REDUCED_ANGLE,
        (6, 3),
        lambda z: z**2,
    ),
    "atan": Series("atan(x) = x + x³ S(x²)", odd(mp.atan), (0, 0.172), (11, 5), lambda z: z),
    "erf": Series(
        "erf(x) = x + x S(x² - ½)",
        lambda t: mp.erf(mp.sqrt(t + 0.5)) / mp.sqrt(t + 0.5) - 1,
        (-0.5, 0.5),
        (13, 7),
        lambda z: 1,
    ),
    "erfc": Series(
        "erfc(x) = exp(-x²) S(x - 1)",
        lambda t: mp.erfc(t + 1) * mp.exp((t + 1) ** 2),
        (0, 5),
        (22, 10),
        lambda t: mp.exp(-((t + 1) ** 2)),
    ),
}


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def fitted(series: Series, terms: int, bits: int) -> list[mpf]:
    low, high = series.interval
    nodes = [
        low + (high - low) * mp.sin(mp.pi * (2 * n + 1) / (4 * NODES)) ** 2 for n in range(NODES)
    ]
    samples = [(x, series.weight(x) ** 2, series.function(x)) for x in nodes]
    moments = [mp.fsum(w * x**n for x, w, _ in samples) for n in range(2 * terms)]
    sides = [mp.fsum(w * x**n * y for x, w, y in samples) for n in range(terms)]
    found = []
    for first in range(terms):
        free = range(first, terms)
        left = [sides[i] - mp.fdot(found, moments[i : i + first]) for i in free]
        best = mp.lu_solve([[moments[i + j] for j in free] for i in free], left)
        found.append(rounded(best[0], bits))
    return found


def split(value: mpf, *widths: int) -> list[mpf]:
    """Numbers with so many bits each, whose sum is closest to the value."""
    parts = []
    for bits in widths:
        parts.append(rounded(value - mp.fsum(parts), bits))
    return parts


def constants(bits: int) -> dict[str, list[mpf]]:
    short = bits - (11 if bits > 24 else 8)  # its product with any exponent is exact
    return {
        "ln2": split(mp.ln2, bits, bits),
        "short_ln2": split(mp.ln2, short, bits),
        "short_log10_of_2": split(mp.log10(2), short, bits),
        "log2_of_e": split(1 / mp.ln2, bits, bits),
        "log10_of_e": split(1 / mp.ln10, bits, bits),
        "twelfth": split(mpf(1) / 12, bits, bits),
        "half_pi": split(mp.pi / 2, bits, bits, bits),
        "two_over_pi": split(2 / mp.pi, bits),
        "sqrt_half": split(mp.sqrt(0.5), bits),
    }


def literal(value: mpf, bits: int) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' * (bits == 24)}"


def header() -> str:
    with mp.workprec(WORKING_BITS):
        wide, narrow = map(constants, PRECISIONS)
        numbers = {
            name + suffix * (len(wide[name]) > 1): list(map(literal, parts, PRECISIONS))
            for name in wide
            for suffix, *parts in zip(
                ("_high", "_low", "_lowest"), wide[name], narrow[name], strict=False
            )
        }
        polynomials = [
            (name, each.meaning, each.interval, _coefficients(each))
            for name, each in SERIES.items()
        ]
    with mp.workprec(64 * (WORDS_OF_TWO_OVER_PI + 1)):
        digits = int(mp.ldexp(2 / mp.pi, 64 * (WORDS_OF_TWO_OVER_PI - 1)))
    words = [digits >> 64 * n & 2**64 - 1 for n in reversed(range(WORDS_OF_TWO_OVER_PI))]
    text = Path(__file__).with_name("constants.hpp.jinja").read_text("utf-8")
    template = jinja2.Template(text, trim_blocks=True, keep_trailing_newline=True)
    return template.render(
        numbers=numbers, polynomials=polynomials, words=[f"{x:#018x}" for x in words]
    )


def _coefficients(series: Series) -> list[list[str]]:
    return [
        [literal(each, bits) for each in fitted(series, terms, bits)]
        for terms, bits in zip(series.terms, PRECISIONS, strict=True)
    ]


if __name__ == "__main__":
    HEADER.write_text(header(), "utf-8")
