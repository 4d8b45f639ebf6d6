"""Notes each GTScript stencil that a process makes, with its externals and its types."""

from __future__ import annotations

import inspect
import json
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

from ..python import gtscript_source, gtscript_types
from ..python.activate_gtscript import is_reference
from . import facts, naming


def watch(stencil_builder: ModuleType) -> None:
    """Both of GT4Py's decorators, and so every stencil factory, end with `with_dtypes`."""
    original = stencil_builder.StencilBuilder.with_dtypes

    def with_dtypes(builder: Any, dtypes: Mapping[Any, Any]) -> Any:
        _note(builder, dtypes)
        return original(builder, dtypes)

    stencil_builder.StencilBuilder.with_dtypes = with_dtypes


def name_of(function: FunctionType) -> str | None:
    """A decorator has yet to bind the name, so the name of the `def` must do."""
    if "<" not in function.__qualname__:
        return naming.of_definition(function)
    return naming.find(function, lambda value: getattr(value, "__code__", 0) is function.__code__)


def _note(builder: Any, dtypes: Mapping[Any, Any]) -> None:
    function, precision = builder._definition, gtscript_source.precision_of(builder.options)
    if (name := name_of(function)) is None:
        return
    survey = gtscript_source.survey(function, builder.externals, dtypes, precision)
    if gtscript_source.MISSING in survey.externals.values():
        return
    is_compiled = not is_reference(builder)
    use = {
        "externals": {key: _as_setting(text) for key, text in survey.externals.items()},
        "dtypes": survey.dtypes,
        "types": _late_types(function),
        "int-precision": precision[0],
        "float-precision": precision[1],
    }
    if is_compiled:
        use["layout"] = gtscript_types.layout_of(builder.backend.storage_info)
    facts.note_stencil(name, is_needed=is_compiled, use=use, varying=sorted(survey.varying))


def _late_types(function: FunctionType) -> dict[str, str | None]:
    """A model may settle data dimensions only as it runs, as NDSL does for a bundle of tracers."""
    annotations = inspect.get_annotations(function).items()
    late = ((name, each) for name, each in annotations if getattr(each, "data_dims", None))
    return {name: gtscript_types.spell_type(each) for name, each in late}


def _as_setting(text: str) -> object:
    """Numbers and truth values as themselves, where TOML and JSON spell them alike."""
    try:
        value = json.loads(text.lower())
    except ValueError:
        return text
    return value if isinstance(value, int | float) else text
