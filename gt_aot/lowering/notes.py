"""What the optimiser did and left, in words for `gt-aot show`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gt_aot.ir import formulas
from gt_aot.ir.nodes import Body, Buffer, Declare, Function, Loop, whole
from gt_aot.passes import stages
from gt_aot.passes.parallelise_loops import why_serial
from gt_aot.passes.pipeline import Step, name_of
from gt_aot.passes.use_portable_math import use_portable_math
from gt_aot.targets.cpp.printer import source_lines


def describe(function: Function, steps: Iterable[Step], trusted: Iterable[str]) -> Iterator[str]:
    routine = {name_of(each) for each in (*stages.SIMPLIFY, *stages.CLEAN_UP, use_portable_math)}
    applied = dict.fromkeys(x.name for x in steps if x.result and x.name not in routine)
    yield f"passes applied: {', '.join(applied) or 'none'}"
    yield from dict.fromkeys(_remains(function.body, threaded=False))
    for name in trusted:
        yield f"an index of `{name}` is read from an array, and is trusted"
    for buffer, accesses in whole(function.body).accesses.items():
        if any(each.place.checked for each in accesses):
            yield f"an index of `{buffer.name}` is checked in the kernel"
        if any(each.place.masked for each in accesses):
            yield f"a `where` masks reads of `{buffer.name}`: if any lies outside, it is checked"


def _remains(body: Body, threaded: bool) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, Declare) and statement.buffer.shape:
            yield _temporary(statement.buffer) + (", for each thread" if threaded else "")
        if isinstance(statement, Loop) and statement.kind == "serial" and statement.written:
            reason = why_serial(statement) or "it was written so, or runs a block of columns"
            where = source_lines((statement,))
            yield f"{f'the loop over {where}' if where else 'a loop'} is serial: {reason}"
        inside = threaded or (isinstance(statement, Loop) and statement.kind != "serial")
        for inner in statement.bodies:
            yield from _remains(inner, inside)


def _temporary(buffer: Buffer) -> str:
    known = not buffer.dynamic and all(map(formulas.can_say, buffer.shape))
    shape = ", ".join(map(formulas.text, buffer.shape)) if known else "sized as the stencil runs"
    return f"temporary `{buffer.name}` remains: {buffer.dtype}[{shape}]"
