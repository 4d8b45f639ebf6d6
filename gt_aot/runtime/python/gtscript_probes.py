"""What telling one GTScript stencil from another relies on in GT4Py, in a build and in a run."""

from __future__ import annotations

from typing import Any

from gt4py.cartesian import gtscript

from .gtscript_source import survey
from .versions import Probes, expect


def _helpers_keep_their_constants() -> None:
    factor = 2.0

    @gtscript.function
    def scaled(value):  # type: ignore[no-untyped-def]
        return factor * value

    def definition(field):  # type: ignore[no-untyped-def]
        field = scaled(field)

    function: Any = definition
    before = survey(function, {}, {}, (64, 64))
    factor = 3.0
    expect((before.function_count, survey(function, {}, {}, (64, 64))), (2, before))


PROBES: Probes = {
    "a `gtscript.function` keeps the constants that it was decorated with": (
        _helpers_keep_their_constants
    ),
}
