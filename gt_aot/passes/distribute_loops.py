"""Loop distribution: splits a point's work into several loops over a strip, so that most vectorise.

A branch by scalars or by position goes outside those loops (unswitching), and a strip ends where
such a condition changes (index-set splitting). Library calls and branches by data get loops of
their own, and so do groups of stores where there are many. Scalars that pass from loop to loop
become arrays (scalar expansion).

An elementary function is called once for the whole strip. A branch by data around such calls lists
the points that take each side, and runs each side on its list (compress and expand). So no lane is
idle, and none can raise an exception.

Before:

    a: argument(float64[N])
    b: argument(float64[N])
    for i in parallel(N):
        t: float64
        if i < M:
            t = 2.0 * a[i]
        else:
            t = 0.0
        b[i] = t

After:

    a: argument(float64[N])
    b: argument(float64[N])
    for i in parallel(-((-N) // cpu.strip_length)):
        t: float64[520]
        first: int64
        first = cpu.strip_length * i
        with block(done):
            while True:
                if first >= min(cpu.strip_length + cpu.strip_length * i, N):
                    leave(done)
                end: int64
                end = min(cpu.strip_length + cpu.strip_length * i, N)
                end = M if first < M and M < end else end
                if first < M:
                    for j in parallel(end - first):
                        t[j] = 2.0 * a[first + j]
                else:
                    for j in parallel(end - first):
                        t[j] = 0.0
                for j in parallel(end - first):
                    b[first + j] = t[j]
                first = end
"""

from __future__ import annotations

from collections.abc import Iterator

from gt_aot.ir import dependence, linear
from gt_aot.ir.nodes import (
    Assign,
    Body,
    Declare,
    Expr,
    If,
    Load,
    Loop,
    Op,
    Prefetch,
    Statement,
    Var,
    walk,
)
from gt_aot.ir.reductions import scatters
from gt_aot.ir.rewriting import innermost_first, substitute
from gt_aot.passes.phases import Branch, Compressed, Partition, Phase, phases_in, steps_in
from gt_aot.passes.pipeline import Context
from gt_aot.passes.strips import Strip

_STRIP_LENGTH = "cpu.strip_length"
"""An input that `kernel/cpu.hpp` defines, since the best length depends on the CPU."""
_SHORTEST_STRIP, LONGEST_STRIP = 64, 512
"""The limits of that length, in points."""
_LINE = 8
"""The doubles in a cache line."""
_STRIP_OF_CALLS = 64
"""So few cache lines can be on their way from memory while the calls run."""
_STRIP_OF_LISTS = 256
"""Around compressed branches, whose lists must still be long."""
_SHORTEST_LOOP = 32
"""In points. A shorter one keeps its scalars in registers."""
_SHORTEST_LOOP_OF_CALLS = 8
_UNSWITCHED_BY_COMPILERS = 12
"""In statements: a body this short, whose branches do not depend on the point."""
_MOST_PHASES = 80
"""Each is a loop to compile, and has arrays on the stack."""
_MOST_PHASES_WITH_CALLS = 1000


def distribute_loops(body: Body, context: Context) -> Body:
    def distribute(statements: Body) -> Iterator[Statement]:
        for each in statements:
            if isinstance(each, Loop) and is_candidate(each):
                yield from _distributed(each, context)
            else:
                yield each

    return innermost_first(body, distribute)


def is_strip_length(value: Expr) -> bool:
    return isinstance(value, Var) and value.is_input and value.name == _STRIP_LENGTH


def is_candidate(loop: Loop) -> bool:
    return loop.kind != "serial" and len(loop.counters) == 1 and not scatters(loop)


def _distributed(loop: Loop, context: Context) -> Body:
    parts = Partition(loop, context.costs)
    has_calls = any(each.kind == "call" for each in phases_in(parts.steps))
    is_one_loop = len(parts.steps) < 2 and all(isinstance(each, Phase) for each in parts.steps)
    if is_one_loop or (loop.kind == "reduction" and not has_calls):
        return (loop,)
    if reason := why_illegal(loop) or _why_unprofitable(loop, parts, has_calls):
        context.decline(reason, loop)
        return (loop,)
    length: Expr = Var("int64", _STRIP_LENGTH, is_input=True, is_size=True)
    shortest, longest = _SHORTEST_STRIP, LONGEST_STRIP
    if has_calls:
        has_lists = any(isinstance(each, Compressed) for each in steps_in(parts.steps))
        shortest = longest = _STRIP_OF_LISTS if has_lists else _STRIP_OF_CALLS
        length = linear.integer(longest)
    most = _longest(loop.count) or LONGEST_STRIP
    if most <= shortest:
        return Strip(loop, parts, most).over(linear.ZERO, loop.count)
    strip = Var("int64", "strip")
    start = linear.mul(strip, length)
    stop = linear.extreme("min", linear.add(start, length), loop.count)
    inside = Strip(loop, parts, min(most, longest)).over(start, stop)
    if longest == _STRIP_OF_CALLS:
        inside = (*_prefetching(loop, linear.add(start, 2 * longest), longest), *inside)
    return (Loop(strip, linear.ceil_div(loop.count, length), inside, loop.kind, loop.line),)


def why_illegal(loop: Loop) -> str | None:
    """Each point keeps the order of its own statements, and a parallel loop needs no more."""
    if loop.may_fail or any(not isinstance(x, Assign | Declare | If) for x in walk(loop.body)):
        return "it holds more than assignments and branches"
    if not all(each.is_scalar for each in loop.declared):
        return "each point has a temporary array"
    if not dependence.is_invariant(loop.count, loop):
        return "it changes a value that its own length depends on"
    return None


def _why_unprofitable(loop: Loop, parts: Partition, has_calls: bool) -> str | None:
    phases = list(phases_in(parts.steps))
    shortest = _SHORTEST_LOOP_OF_CALLS if has_calls else _SHORTEST_LOOP
    if (linear.constant(loop.count) or shortest) < shortest:
        return "it is too short"
    if all(each.kind == "scalar" for each in phases):
        return "no part of it would vectorise"
    if len(phases) > (_MOST_PHASES_WITH_CALLS if has_calls else _MOST_PHASES):
        return "it would make too many loops"
    is_short = sum(len(each.statements) for each in phases) <= _UNSWITCHED_BY_COMPILERS
    is_plain = not (parts.breaks or dependence.gathers(loop)) and all(
        each.kind == "vector" for each in phases
    )
    if is_short and is_plain and any(isinstance(each, Branch) for each in parts.steps):
        return "the compiler moves its branches out by itself"
    return None


def _longest(count: Expr) -> int | None:
    """Of a loop that another pass has cut into strips."""
    if not (isinstance(count, Op) and count.name == "min"):
        return None
    bounds = (linear.constant(each) or _longest(each) for each in count.arguments)
    return min((each for each in bounds if each and 0 < each <= LONGEST_STRIP), default=None)


def _prefetching(loop: Loop, first: Expr, length: int) -> Body:
    line = Var("int64", "line")
    ahead = {loop.counter: linear.add(first, linear.mul(line, _LINE))}
    streams = {
        buffer: place
        for buffer, accesses in loop.accesses.items()
        for place in (each.place for each in accesses)
        if buffer.shape
        and linear.factor_of(loop.counter, place.fastest_index) == 1
        and all(not x.index and dependence.is_invariant(x, loop) for x in place.loads[:-1])
    }
    places = (substitute(each, ahead) for each in streams.values())
    hints = tuple(Prefetch(each) for each in places if isinstance(each, Load))
    return (Loop(line, linear.integer(length // _LINE), hints),) if hints else ()
