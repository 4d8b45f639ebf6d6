"""Puts gt-aot's own elementary functions in place of the platform's, and roots in place of powers.

It runs before any pass that depends on the target, on `optimize` or on `variants`, so none of those
changes a bit of the result.

Before:

    a: argument(float64[N])
    for i in parallel(N):
        a[i] = exp(a[i]) + pow(a[i], 0.25)

After:

    a: argument(float64[N])
    for i in parallel(N):
        a[i] = portable_exp(a[i]) + sqrt(sqrt(base_of_root(a[i])))
"""

from __future__ import annotations

from collections.abc import Callable

from gt_aot.ir import values
from gt_aot.ir.intrinsics import PORTABLE
from gt_aot.ir.nodes import Body, Const, Expr, Op
from gt_aot.ir.rewriting import rewrite_body
from gt_aot.passes.pipeline import Context


def _sqrt(value: Expr) -> Expr:
    return values.apply("sqrt", value)


_AS_ROOTS: dict[float, Callable[[Expr], Expr]] = {
    0.25: lambda x: _sqrt(_sqrt(x)),
    0.125: lambda x: _sqrt(_sqrt(_sqrt(x))),
    -0.5: lambda x: values.apply("reciprocal", _sqrt(x)),
    1.5: lambda x: values.apply("times_root", x),
}
"""The exponents whose roots are within 1.5 ULP. 0.5 and whole numbers are gone already."""


def use_portable_math(body: Body, context: Context) -> Body:
    return rewrite_body(body, _portable)


def portable_functions(body: Body) -> tuple[str, ...]:
    """Those that the body calls, by the names of the platform's."""
    called = set()

    def note(value: Expr) -> Expr:
        if isinstance(value, Op):
            called.add(value.name)
        return value

    rewrite_body(body, note)
    return tuple(name for name, own in PORTABLE.items() if own in called)


def _portable(value: Expr) -> Expr:
    if not (isinstance(value, Op) and value.name in PORTABLE and value.dtype.startswith("float")):
        return value
    match value:
        case Op(name="pow", arguments=(base, Const(value=float(power)))) if power in _AS_ROOTS:
            return _AS_ROOTS[power](values.apply("base_of_root", base))
    return values.apply(PORTABLE[value.name], *value.arguments)
