"""Cuts the body of a parallel loop into the phases that `distribute_loops` makes loops of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from gt_aot.ir import dependence, linear, values
from gt_aot.ir.cost import CostModel
from gt_aot.ir.intrinsics import Work, is_portable, work_of
from gt_aot.ir.nodes import Assign, Body, Buffer, Declare, Expr, If, Load, Loop, Op, Statement, walk
from gt_aot.ir.rewriting import rewrite

_LEAST_VECTOR_WORK = 12
"""Less than this gains too little from SIMD to pay for a loop, and joins its scalar neighbour."""
_MOST_STORES = 10
"""Large arrays tend to start at one offset in their pages, and so meet in one set of the cache.
A loop that writes to many more of them than the set has ways would evict its own lines."""
_STORES_TOGETHER = 4
"""Such a loop is cut into parts that write to so many arrays."""
_MOST_REPEATED_LOADS = 4
"""Of an index or a condition that each phase works out for itself."""
_POWER = "portable_pow"


@dataclass
class Phase:
    statements: list[Statement]
    kind: Literal["vector", "scalar", "call"]
    """A `call` holds one elementary function, or several powers of one base."""


@dataclass
class Branch:
    """All points between two of the loop's `breaks` take one side."""

    condition: Expr
    then: Sequence[Step]
    otherwise: Sequence[Step]


@dataclass
class Compressed:
    """Each side runs on a list of the points that take it."""

    test: Phase
    """The branch without its sides."""
    then: Sequence[Step]
    otherwise: Sequence[Step]


Step = Phase | Branch | Compressed


def steps_in(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if not isinstance(step, Phase):
            test = [step.test] if isinstance(step, Compressed) else []
            yield from steps_in([*test, *step.then, *step.otherwise])


def phases_in(steps: Sequence[Step]) -> Iterator[Phase]:
    return (each for each in steps_in(steps) if isinstance(each, Phase))


class Partition:
    def __init__(self, loop: Loop, costs: CostModel) -> None:
        self._loop, self._costs = loop, costs
        assignments = [each for each in walk(loop.body) if isinstance(each, Assign)]
        self._assignments = Counter(each.target.buffer for each in assignments)
        self._operands = {
            operand.buffer: call.name
            for call in (each.value for each in assignments)
            if isinstance(call, Op) and is_portable(call.name)
            for operand in call.arguments
            if isinstance(operand, Load)
        }
        self._read_late = set(_accessed_after_a_store(loop.body))
        self._values: dict[Buffer, Expr] = {}
        self.repeated: dict[Buffer, Assign] = {}
        """The scalars that are cheaper to work out in each phase than to keep."""
        self.breaks: dict[Expr, None] = {}
        """The counts at which the condition of some branch changes."""
        self.depths: dict[Buffer, int] = {}
        """For each scalar, how many compressed branches stand around its declaration."""
        self.steps = self._steps(loop.body, 0)

    def _steps(self, body: Body, depth: int) -> list[Step]:
        steps: list[Step] = []
        declared = {each.buffer for each in body if isinstance(each, Declare)}
        self.depths.update(dict.fromkeys(declared, depth))
        for each in body:
            if isinstance(each, Declare):
                continue
            if isinstance(each, Assign) and each.target.buffer in declared and self._repeats(each):
                self.repeated[each.target.buffer] = each
                self._values[each.target.buffer] = self._expanded(each.value)
            elif isinstance(each, Assign) and (call := self._strip_call(each, declared)):
                _append_call(steps, call)
            elif isinstance(each, If) and (branch := self._branch(each, depth)):
                steps.append(branch)
            else:
                is_scalar = self._stays_scalar(each, depth)
                _append(steps, Phase([each], "scalar" if is_scalar else "vector"))
        return [x for each in self._without_short_phases(steps) for x in _narrowed(each)]

    def _branch(self, branch: If, depth: int) -> Step | None:
        condition = self._expanded(branch.condition)
        if (breaks := self._breaks_of(condition)) is None:
            if not any(_is_call(each) for each in walk((branch,))):
                return None
            then, otherwise = (self._steps(each, depth + 1) for each in branch.bodies)
            return Compressed(Phase([If(branch.condition, ())], "scalar"), then, otherwise)
        self.breaks.update(dict.fromkeys(breaks))
        then = self._steps(branch.then, depth)
        if branch.is_variant:  # few points take its other side
            return Branch(condition, then, [Phase([*branch.otherwise], "scalar")])
        return Branch(condition, then, self._steps(branch.otherwise, depth))

    def _strip_call(self, assign: Assign, declared: set[Buffer]) -> Assign | None:
        """It takes arrays over the lanes of its own block. `pow` also takes uniform values."""

        def is_array(value: Expr) -> bool:
            is_own = isinstance(value, Load) and value.buffer in declared - self.repeated.keys()
            return is_own and self._assignments[value.loads[0].buffer] == 1

        call = assign.value
        if not (isinstance(call, Op) and _is_call(assign) and is_array(assign.target)):
            return None
        operands = tuple(x if is_array(x) else self._expanded(x) for x in call.arguments)
        if all(is_array(x) or (call.name == _POWER and self._is_uniform(x)) for x in operands):
            return replace(assign, value=replace(call, arguments=operands))
        return None

    def _stays_scalar(self, statement: Statement, depth: int) -> bool:
        if not isinstance(statement, Assign) or any(map(self._calls, statement.expressions)):
            return True
        return self.depths.get(statement.target.buffer, 0) < depth  # it scatters

    def _calls(self, value: Expr) -> bool:
        """One of our own functions, if it is the same at every point, is hoisted."""
        if isinstance(value, Op) and work_of(value.name) is Work.LIBRARY_CALL:
            return not (is_portable(value.name) and self._is_uniform(self._expanded(value)))
        return any(map(self._calls, value.children))

    def _is_uniform(self, value: Expr) -> bool:
        return self._loop.counter not in value.variables and self._reads_only_inputs(value)

    def _without_short_phases(self, steps: list[Step]) -> list[Step]:
        kept: list[Step] = []
        for number, step in enumerate(steps):
            beside = {
                getattr(each, "kind", None) for each in steps[max(number - 1, 0) : number + 2]
            }
            if isinstance(step, Phase) and step.kind == "vector" and "scalar" in beside:
                is_short = self._costs.of_body(tuple(step.statements)) < _LEAST_VECTOR_WORK
                step = Phase(step.statements, "scalar" if is_short else "vector")
            _append(kept, step)
        return kept

    def _expanded(self, value: Expr) -> Expr:
        return rewrite(value, lambda x: self._values.get(x.buffer, x) if isinstance(x, Load) else x)

    def _reads_only_inputs(self, value: Expr) -> bool:
        loop = self._loop
        return not any(x.buffer in loop.written or x.buffer in loop.declared for x in value.loads)

    def _repeats(self, assign: Assign) -> bool:
        scalar, value = assign.target.buffer, self._expanded(assign.value)
        may_change = scalar in self._read_late and any(x.buffer.may_alias for x in value.loads)
        if self._assignments[scalar] > 1 or assign.combine or may_change:
            return False
        if not self._reads_only_inputs(value) or self._calls(value):
            return False
        if self._loop.counter not in value.variables:
            return self._operands.get(scalar) != "portable_atan2"
        if scalar in self._operands:
            return False
        if any("int" not in x.dtype and dependence.is_gathered(x, self._loop) for x in value.loads):
            return False
        is_index_or_test = linear.is_integer(value) or value.dtype == "bool"
        is_short = is_index_or_test and len(value.loads) <= _MOST_REPEATED_LOADS
        return is_short or isinstance(value, Load)

    def _breaks_of(self, test: Expr) -> list[Expr] | None:
        """None where it may change at any point."""
        counter = self._loop.counter
        if not self._reads_only_inputs(test):
            return None
        if counter not in test.variables:
            return []
        if isinstance(test, Op) and test.name in ("and", "or", "not"):
            parts = list(map(self._breaks_of, test.arguments))
            return None if None in parts else [each for part in parts for each in part or ()]
        if not isinstance(test, Op) or test.name not in values.COMPARISONS:
            return None
        # A break is worked out ahead of the branches around it, so it may read no array.
        if any(x.index for x in test.loads) or {x.dtype for x in test.arguments} - {
            "int32",
            "int64",
        }:
            return None
        difference = linear.sub(*test.arguments)
        step = linear.factor_of(counter, difference)
        if not step or abs(step) > 1:
            return None
        equal_at = linear.sub(counter, linear.mul(difference, step))
        holds = values.COMPARISONS[test.name]
        changes = (n for n in (0, 1) if holds((n - 1) * step, 0) != holds(n * step, 0))
        return [linear.add(equal_at, n) for n in changes]


def _append(steps: list[Step], step: Step) -> None:
    last = steps[-1] if steps else None
    if isinstance(last, Phase) and isinstance(step, Phase) and last.kind == step.kind != "call":
        last.statements += step.statements
    else:
        steps.append(step)


def _append_call(steps: list[Step], call: Assign) -> None:
    def base_of(statement: Statement) -> Expr | None:
        value = statement.expressions[-1]
        is_power = isinstance(value, Op) and value.name == _POWER and not value.arguments[1].loads
        return value.children[0] if is_power else None

    match steps[-1:]:
        case [Phase(calls, "call")] if base_of(call) and base_of(call) == base_of(calls[0]):
            calls.append(call)
        case _:
            steps.append(Phase([call], "call"))


def _is_call(statement: Statement) -> bool:
    value = statement.value if isinstance(statement, Assign) else None
    return isinstance(value, Op) and is_portable(value.name)


def _narrowed(phase: Step) -> Sequence[Step]:
    if not isinstance(phase, Phase) or phase.kind != "vector":
        return [phase]
    if len(_arrays_written(phase.statements)) <= _MOST_STORES:
        return [phase]
    parts = [Phase([], "vector")]
    for each in phase.statements:
        if len(_arrays_written([*parts[-1].statements, each])) > _STORES_TOGETHER:
            parts.append(Phase([], "vector"))
        parts[-1].statements.append(each)
    return parts


def _arrays_written(statements: list[Statement]) -> set[Buffer]:
    return {buffer for each in statements for buffer in each.written if buffer.shape}


def _accessed_after_a_store(body: Body) -> Iterator[Buffer]:
    """By then, an input that is also an output has lost its old value."""
    has_stored = False
    for statement in body:
        if has_stored:
            yield from statement.accesses
        else:
            yield from (x for inner in statement.bodies for x in _accessed_after_a_store(inner))
        has_stored = has_stored or any(each.may_alias for each in statement.written)
