"""Finds where an output is given its own old value, so that it is neither read nor written there.

`out = concat_where(K > 0, new, out)` and `out = new if switch else out` are how a program spells a
partial update.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator

from gt_aot.frontends.gt4py_next import terms
from gt_aot.frontends.gt4py_next.terms import Term

_MOST_CHOICES = 8
"""The condition of the store tests each once more."""
_ALWAYS, _NEVER = terms.constant(True, "bool"), terms.constant(False, "bool")


def partial_update(place: Term, value: Term) -> tuple[Term | None, Term]:
    """Where the store may change the element, by scalars and position, and a value that is right
    there. None stands for everywhere."""

    @functools.cache
    def may_keep(term: Term) -> bool:
        return term is place or (_is_choice(term) and any(map(may_keep, term.operands[1:])))

    def choices(term: Term) -> Iterator[Term]:
        if term is not place and may_keep(term):
            yield term
            for side in term.operands[1:]:
                yield from choices(side)

    def split(term: Term) -> tuple[Term, Term]:
        if term is place:
            return _NEVER, terms.cast(term.dtype, terms.constant(0))
        if not may_keep(term):
            return _ALWAYS, term
        condition, *sides = term.operands
        changes, values = zip(*map(split, sides), strict=True)
        return _either(condition, *changes), terms.apply("select", condition, *values)

    if not 0 < len(list(itertools.islice(choices(value), _MOST_CHOICES + 1))) <= _MOST_CHOICES:
        return None, value
    return split(value)


def _is_choice(term: Term) -> bool:
    return term.operator == "select" and not term.operands[0].reads_data


def _either(condition: Term, then: Term, otherwise: Term) -> Term:
    if then is _NEVER or otherwise is _ALWAYS:
        condition, then, otherwise = terms.apply("not", condition), otherwise, then
    if otherwise is _NEVER:
        return condition if then is _ALWAYS else terms.apply("and", condition, then)
    if then is _ALWAYS:
        return terms.apply("or", condition, otherwise)
    return terms.apply("select", condition, then, otherwise)
