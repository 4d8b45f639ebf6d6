"""The corrections to DaCe's parser. They are in place only while a stencil is parsed.

Each has a sample in `tests/lowering/test_dace_patches.py`, which must match NumPy with the patch
and must not without it. `python_rules` installs its own visitor and preprocessor beside these.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from gt_aot.frontends.dace.patches import (
    arithmetic,
    broadcasting,
    first_causes,
    functions,
    maps,
    reductions,
    shortcuts,
)
from gt_aot.frontends.dace.patches.broadcasting import with_either_outer

__all__ = ["PATCHES", "applied", "with_either_outer"]

PATCHES: dict[str, Callable[[], AbstractContextManager[object]]] = {
    **arithmetic.PATCHES,
    **broadcasting.PATCHES,
    **functions.PATCHES,
    **maps.PATCHES,
    **reductions.PATCHES,
}


@contextmanager
def applied() -> Iterator[None]:
    with ExitStack() as stack:
        for patch in (*PATCHES.values(), first_causes.reported, shortcuts.taken):
            stack.enter_context(patch())
        yield
