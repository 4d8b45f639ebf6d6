"""DaCe copies an array's description at each subscript, and with it SymPy's immutable expressions.

Sharing them changes no result, and saves a tenth of the time to parse.
"""

from __future__ import annotations

from contextlib import AbstractContextManager
from unittest import mock

import sympy


def in_copies() -> AbstractContextManager[object]:
    return mock.patch.object(sympy.Basic, "__deepcopy__", lambda self, memo: self, create=True)
