"""The trace so far, and all that the step has assigned. A branch joins both its sides."""

from __future__ import annotations

import contextlib
import keyword
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..python import step_paths
from ..python.step_paths import MISSING
from .aliases import Aliases
from .journal import Journal
from .operations import Block, Branch, Operation, symbols_in
from .values import (
    UNDEFINED,
    UNKNOWN,
    Choice,
    Input,
    PastLimit,
    Place,
    Raised,
    Symbol,
    Unreachable,
    Untraceable,
    Value,
    is_array,
    is_constant,
    is_native,
    sample_of,
)

MOST_PASSES = 10_000
MOST_OPERATIONS = 200_000
MOST_STATEMENTS = 200_000
DEEPEST_NESTING = 60

RESULT = "(result)"
"""A frame's key for what it returns. It is read only where it was assigned."""

Key = tuple[Any, Any]
"""An owner, and the name of a variable or the link to an attribute or item."""
Work = Callable[[], Value]


@dataclass
class _Side:
    block: Block
    changes: dict[Key, Value]
    result: Value = UNDEFINED
    is_alive: bool = False


class State:
    def __init__(self, host_calls: list[str], place: Place) -> None:
        self.host_calls = host_calls
        self.place = place
        self.block: Block = []
        self.heap = Journal()
        self.aliases = Aliases()
        self.effects = 0
        self.handlers = 0
        """How many `except` clauses enclose this point."""
        self.is_taken = True
        """Whether the recorded call comes here, or may."""
        self.depth = 0
        self.sources: dict[str, str] = {}
        self.defaults: dict[Input, Value] = {}
        self.warnings: list[Untraceable] = []
        self.notes: set[str] = set()
        self._inputs: dict[str, Input] = {}
        self._known = Journal()
        self._nesting = self._operations = self._statements = 0

    def root(self, text: str, sample: Any) -> Input:
        return self._inputs.setdefault(text, _new_input(sample, text))

    def module(self, name: str) -> Input:
        name = step_paths.module_name(name)
        return self.root(f"module({name!r})", step_paths.module(name))

    def follow(self, owner: Input, kind: str, key: Any = MISSING) -> Input:
        """The input that a link leads to, whatever the step has assigned since it started."""
        spelt = "" if key is MISSING else key.text if isinstance(key, Input) else repr(key)
        text = f"{owner.text}[{spelt}]" if kind == "item" else f"{owner.text}.{kind}({spelt})"
        if kind == "attribute" and key.isascii() and key.isidentifier():
            text = text if keyword.iskeyword(key) else f"{owner.text}.{key}"
        if text not in self._inputs:
            sample, given = UNKNOWN, key.sample if isinstance(key, Input) else key
            if owner.sample is not UNKNOWN and kind in step_paths.LINKS:
                with contextlib.suppress(*step_paths.BROKEN):
                    sample = step_paths.link(kind, given).read(owner.sample)
            self._inputs[text] = _new_input(sample, text, owner, (kind, key))
        return self._inputs[text]

    def emit(
        self,
        name: str,
        *arguments: Value,
        sample: Any = UNKNOWN,
        keywords: Mapping[str, Value] | None = None,
        is_needed: bool = False,
    ) -> Symbol:
        self._operations += 1
        if self._operations > MOST_OPERATIONS:
            raise too_large(f"{MOST_OPERATIONS:,} operations")
        is_late = any(each.is_late for each in symbols_in(arguments))
        result = Symbol(sample, is_late)
        self.block.append(Operation(name, arguments, dict(keywords or {}), result, is_needed))
        return result

    def effect(self, name: str, *arguments: Value, **more: Any) -> Symbol:
        self.effects += 1
        return self.emit(name, *arguments, is_needed=True, **more)

    def count_statement(self) -> None:
        self._statements += 1
        if self._statements > MOST_STATEMENTS:
            raise too_large(f"{MOST_STATEMENTS:,} statements")

    def assume(self, value: Value, what: str = "") -> Any:
        """Gives the sample of a number or a text, and has each call check that it still holds."""
        if not isinstance(value, Symbol):
            return value
        sample, subject = value.sample, what or getattr(value, "text", "a value")
        if value.is_late:
            raise Untraceable(
                f"{subject} has to be fixed, but depends on an array's contents or on a callback",
                "Keep that loop or choice outside the step",
            )
        if sample is UNKNOWN:
            raise Untraceable(
                f"the recorded call does not tell {subject}", "Record a call that does"
            )
        plain = next((x for x in (bool, int, float, str) if isinstance(sample, x)), None)
        if plain and plain is not type(sample):  # a member of an enumeration, say
            sample = str.__str__(sample) if plain is str else plain(sample)
        elif hasattr(sample, "item"):
            sample = sample.item()
        if not is_constant(sample):
            raise Untraceable(f"{subject} has to be fixed, but is neither a number nor a text")
        if (value, "assumed") not in self._known:
            self._known[value, "assumed"] = True
            reason = (f"{self.place}: {what}",) if what else ()
            self.emit("assume", value, sample, *reason, is_needed=True)
        return sample

    def fact(self, owner: Input, kind: str, key: Any = MISSING) -> Any:
        return self.assume(self.follow(owner, kind, key))

    def each(self, value: Value, work: Callable[[Value], Value]) -> Value:
        """Works on each alternative of a choice."""
        if not isinstance(value, Choice):
            return work(value)
        (guard, first), *rest = value.alternatives
        if not rest:
            return work(first)
        return self.branch(guard, lambda: work(first), lambda: self.each(Choice(rest), work))

    def spread(self, work: Callable[..., Value], *values: Value) -> Value:
        """Works on each combination of alternatives."""
        for at, value in enumerate(values):
            if isinstance(value, Choice):
                before, after = values[:at], values[at + 1 :]
                return self.each(value, lambda x: self.spread(work, *before, x, *after))  # noqa: B023
        return work(*values)

    def branch(self, condition: Value, then: Work, otherwise: Work = lambda: None) -> Value:
        """`condition` is a truth value, or a symbol of one."""
        condition = self._known.get(condition, condition)
        if not isinstance(condition, Symbol):
            return then() if condition else otherwise()
        if self._nesting >= DEEPEST_NESTING:
            raise too_large(f"{DEEPEST_NESTING} branches inside one another")
        sides = self._side(condition, True, then), self._side(condition, False, otherwise)
        self.block.append(Branch(condition, sides[0].block, sides[1].block))
        alive = [each for each in sides if each.is_alive]
        if not alive:
            raise Unreachable
        if len(alive) == 1:
            self.heap.assign_all(alive[0].changes)
            self._known[condition] = sides[0].is_alive
            return alive[0].result
        self.heap.assign_all(self._joined(condition, sides[0].changes, sides[1].changes))
        return self.join(condition, sides[0].result, sides[1].result)

    def _side(self, condition: Symbol, holds: bool, work: Work) -> _Side:
        with self.heap.tentatively() as changes, self._inside(condition, holds) as block:
            side = _Side(block, changes)
            try:
                side.result, side.is_alive = work(), True
            except Unreachable:
                pass
            except Raised as error:
                self._fail(error)
            except Untraceable as error:
                error.place = error.place or self.place
                if self.is_taken or isinstance(error, PastLimit):
                    raise
                self.warnings.append(error)
                block[:] = [Operation("refuse", (f"{error.place}: {error.cause}",))]
        return side

    def _fail(self, error: Raised) -> None:
        if self.handlers and self.is_taken:
            raise Untraceable(
                "an exception that depends on the step's inputs may be caught", "Test with `if`"
            )
        name = "refuse" if self.handlers else "fail"
        kind = () if self.handlers else (f"{error.kind.__module__}:{error.kind.__qualname__}",)
        self.emit(name, f"{self.place}: {error}", *kind, is_needed=True)

    @contextlib.contextmanager
    def _inside(self, condition: Symbol, holds: bool) -> Iterator[Block]:
        before = self.block, self.is_taken, self.place
        self.block = []
        if not condition.is_late and condition.sample is not UNKNOWN:
            self.is_taken &= bool(condition.sample) == holds
        self._nesting += 1
        try:
            with self._known.tentatively():
                self._known[condition] = holds
                yield self.block
        finally:
            self._nesting -= 1
            self.block, self.is_taken, self.place = before

    def _joined(
        self, condition: Symbol, first: dict[Key, Value], second: dict[Key, Value]
    ) -> dict[Key, Value]:
        joined = {**first, **second}
        for key, value in joined.items():
            owner, name = key
            if key in self.heap:
                before = self.heap[key]
            elif isinstance(owner, Input):
                before = self.follow(owner, *name)
            else:
                is_own = name == RESULT or (owner, "made") not in self.heap
                before = value if is_own else UNDEFINED
            joined[key] = self.join(condition, first.get(key, before), second.get(key, before))
        return joined

    def join(self, condition: Symbol, a: Value, b: Value) -> Value:
        if _is_same(a, b):
            return a
        if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
            return tuple(self.join(condition, *pair) for pair in zip(a, b, strict=True))
        if isinstance(a, dict) and isinstance(b, dict) and list(a) == list(b):
            return {key: self.join(condition, a[key], b[key]) for key in a}
        if all(is_native(each) and not isinstance(each, str) for each in (a, b)):
            return self.select(condition, a, b)
        guards: list[list[Value]] = []
        for side, value in enumerate((a, b)):
            for guard, each in value.alternatives if isinstance(value, Choice) else [(True, value)]:
                known = next((x for x in guards if _is_same(x[2], each)), None)
                if known is None:
                    guards.append(known := [False, False, each])
                known[side] = guard
        return Choice([(self.select(condition, x, y), each) for x, y, each in guards])

    def select(self, condition: Symbol, a: Value, b: Value) -> Value:
        if _is_same(a, b):
            return a
        if a is True and b is False:
            return condition
        is_first = condition.sample is UNKNOWN or condition.is_late or condition.sample
        chosen, other = map(sample_of, (a, b) if is_first else (b, a))
        is_blank = chosen is UNKNOWN or chosen is None
        result = self.emit("select", condition, a, b, sample=chosen)
        if is_blank and hasattr(other, "ndim") and other.ndim:
            result.sample = other  # for its rank
        sides = [each for each in (a, b) if isinstance(each, Symbol)]
        result.is_temporary = any(each.is_temporary for each in sides)
        result.is_from_callback = any(each.is_from_callback for each in sides)
        result.is_truth = all(type(x) is bool or getattr(x, "is_truth", False) for x in (a, b))
        return result


def too_large(limit: str) -> PastLimit:
    return PastLimit(
        f"the step has more than {limit}",
        "Make a smaller part the step, such as one pass of a loop",
    )


def _new_input(
    sample: Any, text: str, parent: Input | None = None, link: tuple[str, Any] = ("", MISSING)
) -> Input:
    is_read_late = is_array(sample) and sample.ndim == 0
    return Input(sample, is_read_late, text=text, parent=parent, link=link)


def _is_same(a: Value, b: Value) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    return repr(a) == repr(b) if is_constant(a) else type(a).__name__ == "Library" and a == b
