"""The calls on which an index leaves its array, as inequalities over a stencil's inputs."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from gt_aot.ir import formulas, inequalities, linear, values
from gt_aot.ir.inequalities import System
from gt_aot.ir.nodes import Const, Expr, Op, Var
from gt_aot.ir.rewriting import substitute
from gt_aot.signature import Requirement

_AMPLE_SIZE = linear.integer(1 << 12)
"""Larger than any halo, so that a guard that still fails there would refuse every real call."""


@dataclass(frozen=True)
class Violation:
    """The stencil leaves an array where `breach` and every `when` are at least 0."""

    breach: Expr
    when: frozenset[Expr]
    argument: str | None = None
    dimension: int | None = None
    is_inevitable: bool = False
    """The index lies outside whatever the shapes are. The facts only say when it is reached."""
    wording: str | None = None

    @property
    def requirement(self) -> Requirement:
        return Requirement(
            formulas.at_least_zero(linear.sub(-1, self.breach)),
            tuple(sorted(map(formulas.at_least_zero, self.when))),
            self.argument,
            self.dimension,
            self.wording,
        )

    def worded(self, array: str, line: int | None) -> Violation:
        """By its cause. The formula of an inevitable one would ask for an empty domain."""
        facts = sorted(formulas.at_least_zero(x) for x in (self.breach, *self.when) if x.variables)
        place = f"line {line} of the stencil" if line else "the stencil"
        whenever = f" whenever {' and '.join(facts)}" if facts else ""
        return replace(self, wording=f"no index outside `{array}`, but {place} has one{whenever}")

    @property
    def is_avoided(self) -> Expr:
        facts = (self.breach, *sorted(self.when, key=lambda each: each.key))
        return values.apply("or", *(values.apply("<", each, linear.ZERO) for each in facts))

    def implies(self, other: Violation) -> bool:
        if not other.breach.variables <= self.breach.variables:
            return False
        known = (System((self.breach, *sorted(self.when, key=lambda each: each.key))),)
        return all(inequalities.proves(known, x) for x in (other.breach, *other.when - self.when))


ALWAYS = Violation(linear.ZERO, frozenset())


def weakest(violations: Iterable[Violation]) -> list[Violation]:
    """Without those that imply another. A guard against these is one against all."""
    kept: dict[Violation, None] = {}
    by_variable: dict[Var | None, list[Violation]] = {}
    for each in sorted(dict.fromkeys(violations), key=lambda x: (len(x.when), x.argument is None)):
        variables = each.breach.variables
        near = (other for key in (*variables, None) for other in by_variable.get(key, ()))
        related = [other for other in dict.fromkeys(near if variables else kept) if other in kept]
        if any(each.implies(other) for other in related):
            continue
        for other in related:
            if other.implies(each):
                del kept[other]
        kept[each] = None
        for key in variables or (None,):
            by_variable.setdefault(key, []).append(each)
    return list(kept)


def is_refuted(case: System, breach: Expr, assured: Iterable[Expr]) -> bool:
    nearest = System((breach, *_bearing_on(breach, (*case.facts, *assured))))
    return not inequalities.is_possible(nearest) or not inequalities.is_possible(case.given(breach))


def of_breach(
    case: System, breach: Expr, counts: Mapping[Var, Expr]
) -> tuple[list[Violation], bool]:
    """Where `breach` is at least 0 for some counts of the loops, and whether that is everywhere."""
    found, is_complete = [], True
    for corner in _corners(breach, counts):
        for piece in inequalities.linearised(
            System((corner, *case.facts), case.exact), _has_counter
        ):
            facts, exact, is_inevitable = _project(piece)
            if facts is None:
                is_complete &= exact
            elif not exact and _holds_at_ample_sizes(facts):
                is_complete = False  # the stencil's data must be what keeps it inside
            elif inequalities.is_possible(System(tuple(facts))):
                found.append(replace(_simplified(facts), is_inevitable=is_inevitable))
    return found, is_complete


def _corners(breach: Expr, counts: Mapping[Var, Expr]) -> list[Expr]:
    """A product of counters and sizes is largest at an end of each counter."""
    products = [t for t in linear.split(breach)[0] if isinstance(t, Op) and t.name == "times"]
    found = {each for term in products for each in term.arguments if each in counts}
    counters = sorted((each for each in found if isinstance(each, Var)), key=lambda x: x.key)
    if any(_has_counter(counts[each]) or counts[each].loads for each in counters):
        return [breach]
    ends = [(linear.ZERO, linear.sub(counts[each], 1)) for each in counters]
    return [
        linear.index(substitute(breach, dict(zip(counters, corner, strict=True))))
        for corner in itertools.product(*ends)
    ]


def _simplified(facts: list[Expr]) -> Violation:
    needed = list(facts)
    for fact in reversed(facts):
        others = System(tuple(each for each in needed if each is not fact))
        if inequalities.proves((others,), fact):
            needed = list(others.facts)
    breach, *when = needed or [linear.ZERO]
    return Violation(breach, frozenset(when))


def _bearing_on(breach: Expr, facts: tuple[Expr, ...]) -> list[Expr]:
    """Those of one dimension, as a rule. Most breaches are refuted by them alone, and quickly."""
    direct = (each.variables for each in facts if each.variables & breach.variables)
    in_play = breach.variables.union(*direct)
    return [each for each in facts if each.variables <= in_play]


def _has_counter(value: Expr) -> bool:
    return not all(each.is_input for each in value.variables)


def _project(system: System) -> tuple[list[Expr] | None, bool, bool]:
    """The facts without the counters, those that follow from the first in front.

    None where they cannot hold, or cannot be said; the first flag then tells which. The second
    tells that none follows from the first fact.
    """
    exact = system.exact
    breaches, others = [system.facts[0]], list(system.facts[1:])
    if not _is_plain(breaches[0]):
        return None, False, False
    has_dropped_facts = not all(map(_is_plain, others))
    if has_dropped_facts:
        others, exact = list(filter(_is_plain, others)), False
    while counters := [t for t in inequalities.terms([*breaches, *others]) if _has_counter(t)]:
        counter = max(counters, key=lambda each: each.key)
        breaches, others = ([_isolated(x, counter) for x in part] for part in (breaches, others))
        shadows, is_exact = inequalities.eliminate([*breaches, *others], counter)
        exact &= is_exact
        tainted = [new for new, a, b in shadows if a in breaches or b in breaches]
        clean = [new for new, _, _ in shadows if new not in tainted]
        breaches = inequalities.strongest(
            [*(x for x in breaches if counter not in x.variables), *tainted]
        )
        others = inequalities.strongest(
            [*(x for x in others if counter not in x.variables), *clean]
        )
    facts = inequalities.strongest([*breaches, *others])
    if any(isinstance(each, Const) for each in facts):
        return None, True, False
    if has_dropped_facts and not breaches:  # one of them may be all that bounds the index
        return None, False, False
    return facts, exact, not any(each.variables for each in breaches)


def _is_plain(fact: Expr) -> bool:
    terms = linear.split(fact)[0]
    return all(formulas.can_say(t) if not _has_counter(t) else isinstance(t, Var) for t in terms)


def _isolated(fact: Expr, counter: Expr) -> Expr:
    """The same fact with a factor of 1 or -1 for the counter, if no other counter is in it."""
    factor = linear.split(fact)[0].get(counter, 0)
    rest = linear.sub(fact, linear.mul(counter, factor))
    if abs(factor) <= 1 or _has_counter(rest):
        return fact
    return linear.add(
        linear.mul(counter, factor // abs(factor)), linear.floor_div(rest, abs(factor))
    )


def _holds_at_ample_sizes(facts: list[Expr]) -> bool:
    sizes = {each: _AMPLE_SIZE for fact in facts for each in fact.variables if each.is_size}
    known = (linear.constant(linear.index(substitute(fact, sizes))) for fact in facts)
    return all(value is not None and value >= 0 for value in known)
