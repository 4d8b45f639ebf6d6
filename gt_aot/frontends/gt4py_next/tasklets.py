"""Writes terms as the Python code of a tasklet.

A choice by scalars or by position becomes an `if`, since the other side may lie outside its
arrays. A choice by data works out both sides where they are cheap, so that the loop vectorises.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from gt_aot.frontends.gt4py_next import terms
from gt_aot.frontends.gt4py_next.terms import Term

_INFIX = frozenset({*terms.COMPARISONS, "+", "-", "*", "/", "//", "%", "&", "|", "^", "and", "or"})
_FUNCTIONS = {"minimum": "min", "maximum": "max", "clamped": "max"}
_LEAVES = ("constant", "input", "counter", "carried")
_LONGEST_EXPRESSION = 200

Namer = Callable[[Term], str]
"""Gives the name of an input, a counter or a part of the state, or that of a load's array."""


def expression(term: Term, name_of: Namer) -> str:
    return _text(term, [expression(each, name_of) for each in term.operands], name_of)


def _text(term: Term, operands: Sequence[str], name_of: Namer) -> str:
    match term.operator:
        case "constant":
            return f"{term.dtype}({term.value!r})"
        case "input" | "counter" | "carried":
            return name_of(term)
        case "load":
            return f"{name_of(term)}[{', '.join(operands) or 0}]"
        case "shift":
            return f"({operands[0]} + {term.value})"
        case "doubtful":
            return operands[0]
        case "cast":
            return f"{term.dtype}({operands[0]})"
        case "select":
            return f"({operands[1]} if {operands[0]} else {operands[2]})"
        case "negate" | "not":
            return f"({'-' if term.operator == 'negate' else 'not '}{operands[0]})"
        case infix if infix in _INFIX:
            return f"({f' {infix} '.join(operands)})"
    return f"{_FUNCTIONS.get(term.operator, term.operator)}({', '.join(operands)})"


def assignments(values: Sequence[Term], name_of: Namer) -> tuple[list[str], list[str]]:
    """Lines that work the values out, and the variables that then hold them."""
    writer = _Writer(values, name_of)
    names = [writer.fresh() for _ in values]
    return list(writer.block(list(zip(names, values, strict=True)), ChainMap(), {})), names


def _branches(term: Term) -> bool:
    return term.operator == "select" and not term.operands[0].reads_data


class _Writer:
    """Sets of terms are integers here, with a bit for each term."""

    def __init__(self, roots: Sequence[Term], name_of: Namer) -> None:
        self._name_of = name_of
        self._numbers = itertools.count(1)
        self._terms = list(terms.operands_first(roots))
        self._bits = {term: 1 << number for number, term in enumerate(self._terms)}
        self._uses = Counter([*roots, *(x for term in self._terms for x in term.operands)])
        self._below: dict[Term, int] = {}
        self._surely: dict[Term, int] = {}
        self._costs: dict[Term, int] = {}
        self._sides: set[Term] = set()
        for term in self._terms:
            sure = [self._surely[each] for each in term.operands]
            sure = [sure[0], sure[1] & sure[2]] if _branches(term) else sure
            self._surely[term] = functools.reduce(operator.or_, sure, self._bits[term])
            below = (self._below[each] | self._bits[each] for each in term.operands)
            self._below[term] = functools.reduce(operator.or_, below, 0)
            own = (self._costs[each] for each in term.operands if self._uses[each] == 1)
            self._costs[term] = max([_cost(term), *own])
            if term.operator in ("select", "and", "or") and term.operands[0].reads_data:
                self._sides.update(term.operands[1:])

    def fresh(self) -> str:
        return f"v{next(self._numbers)}"

    def block(
        self,
        wanted: list[tuple[str, Term]],
        known: ChainMap[Term, str],
        decided: Mapping[Term, bool],
    ) -> Iterator[str]:
        wanted = [(name, _taken(term, decided)) for name, term in wanted]
        waiting = self._needed([term for _, term in wanted], known, decided)
        pending = sum(self._bits[term] for term in waiting)
        while waiting:
            left, choices = [], []
            for term in waiting:
                if self._below[term] & pending:
                    left.append(term)
                elif _branches(term) and term.operands[0] not in decided:
                    choices.append(term)
                else:
                    yield from self._plain(term, known, decided)
                    pending ^= self._bits[term]
            together = [each for each in choices if each.operands[0] is choices[0].operands[0]]
            if together:
                yield from self._choice(together, known, decided)
                pending ^= sum(self._bits[term] for term in together)
            waiting = sorted({*left, *choices} - set(together), key=self._bits.__getitem__)
        yield from (f"{name} = {known[term]}" for name, term in wanted)

    def _needed(
        self, roots: list[Term], known: Mapping[Term, str], decided: Mapping[Term, bool]
    ) -> list[Term]:
        """What is worked out whichever way the open choices go."""
        found: set[Term] = set()
        while roots:
            if (term := roots.pop()) in found or term in known:
                continue
            found.add(term)
            if not _branches(term):
                roots += term.operands
            elif term.operands[0] in decided:
                roots.append(_taken(term, decided))
            else:
                condition, then, otherwise = term.operands
                both = self._surely[then] & self._surely[otherwise]
                roots.append(condition)
                while both:
                    roots.append(shared := self._terms[both.bit_length() - 1])
                    both &= ~self._surely[shared]
        return sorted(found, key=self._bits.__getitem__)

    def _plain(
        self, term: Term, known: ChainMap[Term, str], decided: Mapping[Term, bool]
    ) -> Iterator[str]:
        if _branches(term):
            text = known[_taken(term, decided)]
        else:
            text = _text(term, [known[each] for each in term.operands], self._name_of)
        is_index = not term.reads_data and "float" not in term.dtype
        stands_alone = (
            (self._uses[term] > 1 and not is_index)
            or (term in self._sides and self._costs[term] < terms.LIBRARY_COST)
            or len(text) > _LONGEST_EXPRESSION
        )
        if stands_alone and term.operator not in _LEAVES:
            name = self.fresh()
            yield f"{name} = {text}"
            text = name
        known[term] = text

    def _choice(
        self, choices: list[Term], known: ChainMap[Term, str], decided: Mapping[Term, bool]
    ) -> Iterator[str]:
        condition = choices[0].operands[0]
        names = [self.fresh() for _ in choices]
        for head, side in ((f"if {known[condition]}:", True), ("else:", False)):
            yield head
            wanted = list(zip(names, choices, strict=True))
            inside = self.block(wanted, known.new_child(), {**decided, condition: side})
            yield from (f"    {line}" for line in inside)
        known.update(zip(choices, names, strict=True))


def _taken(term: Term, decided: Mapping[Term, bool]) -> Term:
    while _branches(term) and term.operands[0] in decided:
        term = term.operands[1 if decided[term.operands[0]] else 2]
    return term


def _cost(term: Term) -> int:
    if term.operator in ("/", "//", "%") and "int" in term.dtype:
        return terms.LIBRARY_COST  # the condition may be what keeps its divisor from zero
    is_plumbing = term.operator in (*_LEAVES, "load", "doubtful", "clamped")
    return 0 if is_plumbing else terms.cost_of(term.operator)
