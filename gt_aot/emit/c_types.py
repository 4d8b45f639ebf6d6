"""Dtypes and constants as C and C++ spell them."""

from __future__ import annotations

import math

from gt_aot.signature import Value


def c_type(dtype: str) -> str:
    if dtype.startswith("complex"):
        return f"gt_aot_{dtype}"
    return {"bool": "bool", "float32": "float", "float64": "double"}.get(dtype, f"{dtype}_t")


def cpp_type(dtype: str) -> str:
    parts = {"complex64": "float", "complex128": "double"}
    return f"std::complex<{parts[dtype]}>" if dtype in parts else c_type(dtype)


def cpp_literal(value: Value, dtype: str) -> str:
    if dtype.startswith("complex"):
        part = "float32" if dtype == "complex64" else "float64"
        return f"{{{cpp_literal(value.real, part)}, {cpp_literal(value.imag, part)}}}"
    if dtype == "bool":
        return "true" if value else "false"
    if dtype.startswith("float"):
        number = float(value.real)
        text = repr(number)
        if not math.isfinite(number):
            text = text.replace("inf", "__builtin_inf()").replace("nan", '__builtin_nan("")')
        return f"float({text})" if dtype == "float32" else text
    whole = int(value.real)
    return "INT64_MIN" if whole == -(2**63) else f"{whole}{'u' * (whole >= 2**63)}"
