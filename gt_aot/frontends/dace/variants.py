"""The builds of a `@dace.program`: for each recorded set of types, and without optional arrays."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import replace

from dace.frontend.python.parser import DaceProgram

from gt_aot.frontends.dace import parameters
from gt_aot.runtime.python.dace_arguments import places, with_rank
from gt_aot.stencil import Options, Stencil, Use

ABSENT = "None"
"""The type of an optional array in a build without it."""

_MOST_OPTIONAL = 4
"""Each doubles the builds. Any further ones must be passed."""


def specialise(stencil: Stencil, options: Options) -> list[tuple[Stencil, Options]]:
    if not isinstance(stencil.definition, DaceProgram):
        return [(stencil, options)]
    wanted = {name for _, name in places(stencil.definition)}
    uses = [each for each in options.uses if wanted and dict(each.types).keys() == wanted]
    found = []
    for use in uses or [Use()]:
        typed = replace(stencil, name=f"{stencil.name}_{_suffix(use)}") if uses[1:] else stencil
        found.append((typed, replace(options, uses=(use,) if uses else ())))
        for absent in _subsets(parameters.optional(stencil.definition)[:_MOST_OPTIONAL]):
            lacking = Use(types=(*use.types, *((name, ABSENT) for name in absent)))
            name = "_without_".join((typed.name, *absent))
            found.append(
                (replace(typed, name=name, is_optional=True), replace(options, uses=(lacking,)))
            )
    return found


def _subsets(names: list[str]) -> Iterator[tuple[str, ...]]:
    for count in range(1, len(names) + 1):
        yield from itertools.combinations(names, count)


def _suffix(use: Use) -> str:
    ranks = repr([with_rank(each) for _, each in use.types])
    return hashlib.sha256(ranks.encode()).hexdigest()[:10]
