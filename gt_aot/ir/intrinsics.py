"""The elementary functions. `kernel/math.hpp` defines each under its name here."""

from __future__ import annotations

import enum
from dataclasses import dataclass


class Typing(enum.Enum):
    """How a function's type follows from the common type of its operands."""

    REAL = enum.auto()
    """Integers are converted to `float64` first."""
    ROUNDING = enum.auto()
    """An integer is its own result."""
    PREDICATE = enum.auto()
    SAME = enum.auto()
    COMPONENT = enum.auto()
    """That of one part of a complex number."""
    EXPONENT = enum.auto()
    """`int32`, of a real number."""


class Work(enum.Enum):
    """What a cost model charges for it."""

    INSTRUCTION = enum.auto()
    DIVISION = enum.auto()
    LIBRARY_CALL = enum.auto()


@dataclass(frozen=True)
class Intrinsic:
    name: str
    typing: Typing
    work: Work
    synonyms: tuple[str, ...]
    """Its other names in NumPy and GT4Py."""


# Each word is a name, and after `=` any synonyms.
_TABLE = (
    (Typing.REAL, Work.LIBRARY_CALL, "exp exp2 expm1 log log2 log10 log1p cbrt hypot"),
    (Typing.REAL, Work.LIBRARY_CALL, "sin cos tan asin=arcsin acos=arccos atan=arctan"),
    (Typing.REAL, Work.LIBRARY_CALL, "sinh cosh tanh asinh=arcsinh acosh=arccosh atanh=arctanh"),
    (Typing.REAL, Work.LIBRARY_CALL, "atan2=arctan2 erf erfc lgamma tgamma=gamma"),
    (Typing.REAL, Work.LIBRARY_CALL, "ldexp nextafter remainder fraction_part mantissa"),
    (Typing.REAL, Work.DIVISION, "sqrt times_root"),
    (Typing.REAL, Work.INSTRUCTION, "base_of_root"),
    (Typing.REAL, Work.INSTRUCTION, "copysign heaviside deg2rad=radians rad2deg=degrees"),
    (Typing.ROUNDING, Work.INSTRUCTION, "ceil floor trunc rint=round"),
    (Typing.ROUNDING, Work.INSTRUCTION, "round_away=round_away_from_zero"),
    (Typing.PREDICATE, Work.INSTRUCTION, "isfinite isinf isnan signbit"),
    (Typing.SAME, Work.LIBRARY_CALL, "pow=power gcd lcm"),
    (Typing.SAME, Work.DIVISION, "floor_div mod truncated_mod=fmod reciprocal"),
    (Typing.SAME, Work.INSTRUCTION, "min=minimum max=maximum fmin fmax sign conj"),
    (Typing.SAME, Work.INSTRUCTION, "confined confined32"),
    (Typing.COMPONENT, Work.INSTRUCTION, "abs=fabs=absolute real imag"),
    (Typing.EXPONENT, Work.LIBRARY_CALL, "exponent"),
)

INTRINSICS = {
    name: Intrinsic(name, typing, work, tuple(synonyms))
    for typing, work, words in _TABLE
    for name, *synonyms in (word.split("=") for word in words.split())
}

NAMES = {word: each.name for each in INTRINSICS.values() for word in (each.name, *each.synonyms)}
"""For each name and synonym, the name."""

PORTABLE = {
    name: f"portable_{name}"
    for names in (
        "exp exp2 expm1 log log2 log10 log1p pow cbrt",
        "sin cos tan atan atan2 asin acos sinh cosh tanh erf",
    )
    for name in names.split()
}
"""The functions that `kernel/portable_math.hpp` has for real numbers, and their names there."""

INTRINSICS |= {x: Intrinsic(x, Typing.REAL, Work.LIBRARY_CALL, ()) for x in PORTABLE.values()}


def is_portable(operator: str) -> bool:
    return operator.startswith("portable_")


def work_of(operator: str) -> Work:
    """Of a function, or of any other operator of the IR."""
    if operator in INTRINSICS:
        return INTRINSICS[operator].work
    return Work.DIVISION if operator == "/" else Work.INSTRUCTION
