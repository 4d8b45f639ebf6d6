"""Where a plain helper does not parse, DaCe drops the error and calls the helper back in Python."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from dace.frontend.python import newast

_Visitor = newast.ProgramVisitor
_parse_call = _Visitor._parse_sdfg_call


def reported() -> AbstractContextManager[object]:
    def parse_call(visitor: Any, *arguments: Any) -> Any:
        try:
            return _parse_call(visitor, *arguments)
        except newast.SkipCall as skipped:
            cause = skipped.__context__
        assert cause
        raise cause

    return mock.patch.object(_Visitor, "_parse_sdfg_call", parse_call)
