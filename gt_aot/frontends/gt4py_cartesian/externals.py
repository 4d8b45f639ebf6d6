"""Turns the externals that the settings list, and the uses in the record, into builds."""

from __future__ import annotations

import hashlib
import pkgutil
import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
from gt4py.cartesian import gtscript

from gt_aot import forms
from gt_aot.errors import BuildError
from gt_aot.frontends.gt4py_cartesian.definition import Definition
from gt_aot.runtime.python.gtscript_source import copy_of
from gt_aot.runtime.python.gtscript_types import read_dtypes, read_type, resolved, spell_type
from gt_aot.settings import RECORDED_FILE
from gt_aot.stencil import Stencil, Use

_LONGEST_SUFFIX = 32
_AXIS_INDEX = re.compile(r"([IJK])\[(-?\d+)\]([-+]\d+)?")
_NUMPY_NUMBER = re.compile(r"(bool|int8|int16|int32|int64|float32|float64)\((.+)\)")


def builds(
    stencil: Stencil, sets: Sequence[Mapping[str, object]], uses: Sequence[Use]
) -> dict[str, Definition]:
    """By the name of the shim. The decorator's own externals keep the stencil's name."""
    base: Definition = stencil.definition
    if not sets and not uses:
        return {stencil.name: base}
    listed = [{name: _value(stencil, name, text) for name, text in each.items()} for each in sets]
    variants = [(each, base.with_externals(each, variant_of=stencil.name)) for each in listed]
    _refuse_unread(stencil, sorted(set().union(*sets)), [variant for _, variant in variants])
    # A plain definition that a run made has the types which that run gave it.
    is_wanted = base.backend is not None or not uses
    found = {stencil.name: base} if is_wanted and not base.missing_externals else {}
    for given, variant in variants:
        if all(variant.survey != each.survey for each in found.values()):
            spelt = {name: x for name, x in variant.survey.externals.items() if name in given}
            found[f"{stencil.name}_{_suffix(spelt)}"] = variant
    for use in uses:
        variant = _as_used(stencil, use)
        if not any(each.serves(variant) for each in found.values()):
            found[_free_name(stencil.name, variant, found)] = variant
    return {stencil.name: found.popitem()[1]} if len(found) == 1 else found


def _as_used(stencil: Stencil, use: Use) -> Definition:
    base: Definition = stencil.definition
    function = copy_of(base.function, base.function.__globals__)
    try:
        dtypes = {**base.dtypes, **read_dtypes(dict(use.dtypes))}
        for name, text in use.types:
            own = resolved(function.__annotations__.get(name), function, dtypes)
            if name in function.__annotations__ and not spell_type(own):  # it is a placeholder
                function.__annotations__[name] = read_type(text)
    except (TypeError, ValueError) as error:
        raise BuildError(
            f"{RECORDED_FILE} gives {stencil.qualified_name} a type that cannot be read ({error})."
            " Delete that entry, and record again."
        ) from None
    return base.with_externals(
        {name: _value(stencil, name, text) for name, text in use.externals},
        function=function,
        dtypes=dtypes,
        precision=(use.int_precision, use.float_precision),
        layout=use.layout,
        variant_of=stencil.name,
    )


def _free_name(stem: str, variant: Definition, taken: Container[str]) -> str:
    """The value of an external that varies at run time is no part of it."""
    survey = variant.survey
    fixed = {key: x for key, x in survey.externals.items() if key not in survey.varying}
    name = f"{stem}_{_suffix(fixed)}" if fixed else stem
    details = (survey.digest, survey.externals, survey.dtypes, variant.precision)
    return f"{name}_{_hash(details)}" if name in taken else name


def _value(stencil: Stencil, name: str, text: object) -> Any:
    """The inverse of `gtscript_source.spell`."""
    if not isinstance(text, str):
        return text
    text = text.replace(" ", "")
    constants = {"None": None, "I": gtscript.I, "J": gtscript.J, "K": gtscript.K}
    try:
        if text in constants:
            return constants[text]
        if text in ("inf", "-inf", "nan"):
            return float(text)
        if found := _AXIS_INDEX.fullmatch(text):
            return gtscript.AxisIndex(found[1], int(found[2]), int(found[3] or 0))
        if found := _NUMPY_NUMBER.fullmatch(text):
            return np.dtype(found[1]).type(found[2] == "True" if found[1] == "bool" else found[2])
        if ":" in text:
            return pkgutil.resolve_name(text)
        cause = ""
    except (ValueError, OverflowError, ImportError, AttributeError) as error:
        cause = f" ({error})"
    raise BuildError(
        f"[tool.gt-aot] gives the external `{name}` of {stencil.qualified_name} the value {text!r}"
        f'{cause}. Write a number, a boolean, "None", an index such as "I[0] + 2", a typed number '
        'such as "float32(0.1)", or a GTScript function as "module:name".'
    )


def _refuse_unread(stencil: Stencil, names: list[str], variants: list[Definition]) -> None:
    read = sorted({name for each in variants for name in each.survey.externals})
    for name in names:
        if name not in read:
            cure = forms.suggestion(name, read) or f" It reads: {', '.join(read) or 'none'}."
            raise BuildError(
                f"[tool.gt-aot] fixes `{name}`, which is no parameter or external of "
                f"{stencil.qualified_name}.{cure}"
            )


def _suffix(externals: Mapping[str, str]) -> str:
    """Readable where the values are, as in `limited_true_order_2`. It depends on nothing else."""
    plain = "_".join(f"{name}_{value.lower()}" for name, value in externals.items())
    is_simple = all(value.isalnum() for value in externals.values())
    if is_simple and plain.isidentifier() and len(plain) <= _LONGEST_SUFFIX:
        return plain
    return _hash(externals)


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]
