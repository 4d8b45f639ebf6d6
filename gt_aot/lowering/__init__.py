"""From a stencil to its signature and its code.

The frontend builds the IR. It is normalised, and the guards are worked out from it (`bounds`,
`aliasing`). Then it is optimised and printed for each target.
"""

from __future__ import annotations

import itertools
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace

from gt_aot import frontends
from gt_aot.errors import collected_warnings
from gt_aot.frontends.program import Alias
from gt_aot.ir import formulas, values
from gt_aot.ir.nodes import Assign, Function, walk, whole
from gt_aot.lowering import aliasing, bounds, notes, variants
from gt_aot.lowering.bounds import Guarded
from gt_aot.passes import stages
from gt_aot.passes.instrument import instrument
from gt_aot.passes.pipeline import Pipeline, Step
from gt_aot.passes.use_portable_math import portable_functions, use_portable_math
from gt_aot.signature import Array, Group, Parameter, Signature, Size
from gt_aot.stencil import Kernel, Lowered, Options, Stencil, TargetName
from gt_aot.targets import TARGETS
from gt_aot.targets.cpp.printer import entry_name
from gt_aot.targets.target import Target

_RECURSION_LIMIT = 10_000
"""The frontends and passes recurse into expressions, which may be hundreds of operations deep."""

Observer = Callable[[TargetName, Step], None]
"""Gets each step towards a target's kernel as it is made, from the frontend's on."""
_Observe = Callable[[Step], None]


def lower(stencil: Stencil, options: Options, observer: Observer | None = None) -> Lowered:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    # They speak of DaCe's own inner workings, which no user can change.
    warnings.filterwarnings("ignore", module=r"dace\.(sdfg|transformation|frontend|libraries)")
    with collected_warnings() as found:
        lowered = _lower(stencil, options, observer)
    return replace(lowered, warnings=tuple(found))


def _lower(stencil: Stencil, options: Options, observer: Observer | None) -> Lowered:
    program = frontends.parse(stencil, options, {x: TARGETS[x].costs for x in options.targets})

    def telling(*targets: TargetName) -> _Observe:
        def observe(step: Step) -> None:
            if observer:
                for each in targets:
                    observer(each, step)

        return observe

    shared: dict[int, Guarded] = {}
    for name, function in program.functions.items():
        if id(function) not in shared:
            observe = telling(*(x for x, own in program.functions.items() if own is function))
            shared[id(function)] = _guarded(function, TARGETS[name], stencil.file, observe)
    guarded = list(shared.values())
    signature = _with_guards(program.signature, guarded)
    aliases = aliasing.allowed(signature, program.aliases, [each.function for each in guarded])
    signature = _with_aliases(signature, aliases)

    kernels = (
        _kernel(shared[id(function)], signature, aliases, TARGETS[name], options, telling(name))
        for name, function in program.functions.items()
    )
    return Lowered(signature, tuple(kernels), writes=_writes(guarded[0].function))


def _writes(function: Function) -> tuple[tuple[str, tuple[int, ...]], ...]:
    lines: dict[str, set[int]] = {}
    for each in walk(function.body):
        if isinstance(each, Assign) and each.target.buffer.role == "argument":
            lines.setdefault(each.target.buffer.name, set()).add(each.line or 1)
    return tuple((name, tuple(sorted(own))) for name, own in lines.items())


def _guarded(function: Function, target: Target, file: str, observe: _Observe) -> Guarded:
    """No decision of these passes asks the cost model, so targets may share the result."""
    observe(Step("the frontend", function))
    pipeline = Pipeline(function, target.costs, observe)
    stages.normalise(pipeline)
    guarded = bounds.guard(pipeline.function, file)
    if guarded.function.body != pipeline.function.body:
        observe(Step("bounds checking", guarded.function))
    return guarded


def _kernel(
    source: Guarded,
    signature: Signature,
    aliases: list[Alias],
    target: Target,
    options: Options,
    observe: _Observe,
) -> Kernel:
    function = source.function
    pipeline = Pipeline(function, target.costs, observe)
    is_portable = options.math == "portable" and pipeline.run(use_portable_math)
    functions = portable_functions(pipeline.function.body) if is_portable else ()
    if options.variants:
        body = variants.specialise(pipeline.function, options.variants)
        pipeline = Pipeline(replace(function, body=body), target.costs, observe)
        observe(Step("copying it for its variants", pipeline.function))
        pipeline.run(*stages.SIMPLIFY)
    is_optimised = options.optimize == "auto" and not options.debug
    if options.debug:
        pipeline.function = replace(pipeline.function, debug_file=options.debug[0])
        pipeline.run(instrument)
    if is_optimised:
        stages.optimise(pipeline)
        pipeline.run(*target.reordering, then=(*stages.CLEAN_UP, *stages.SIMPLIFY))
    stages.finish(pipeline)
    in_place = aliasing.served(aliases, pipeline.function)
    if is_optimised:
        pipeline.run(*target.tuning)
    remarks = tuple(notes.describe(pipeline.function, pipeline.steps, source.trusted))
    pipeline.run(*target.mapping)
    return Kernel(
        target.name,
        entry_name(signature),
        target.print(pipeline.function, signature, in_place),
        own_unit=bool(function.preamble),
        libraries=function.libraries,
        portable_functions=functions,
        notes=remarks,
    )


def _with_guards(signature: Signature, guarded: list[Guarded]) -> Signature:
    functions = [each.function for each in guarded]
    written = {
        b.name for each in functions for b in whole(each.body).written if b.role == "argument"
    }
    pinned = {name for each in functions for name, b in each.arguments.items() if b.pinned}

    def complete(parameter: Parameter) -> Parameter:
        if isinstance(parameter, Group):
            return Group(parameter.name, tuple(map(complete, parameter.members)))
        if not isinstance(parameter, Array):
            return parameter
        name = parameter.name
        return replace(parameter, written=name in written, contiguous=name in pinned)

    results = (
        replace(each, array=replace(each.array, written=True, contiguous=each.array.name in pinned))
        for each in signature.results
    )
    found = itertools.chain(signature.requirements, *(each.requirements for each in guarded))
    flags = {each.masked_reads_fit.name for each in functions if each.masked_reads_fit}
    fit = values.apply("and", *(each.masked_reads_fit for each in guarded))
    return replace(
        signature,
        parameters=tuple(map(complete, signature.parameters)),
        sizes=(*signature.sizes, *(Size(name, formulas.text(fit)) for name in flags)),
        results=tuple(results),
        requirements=tuple(dict.fromkeys(found)),
    )


def _with_aliases(signature: Signature, aliases: list[Alias]) -> Signature:
    return replace(
        signature,
        may_alias=tuple((each.output, each.input) for each in aliases),
        alias_conditions=tuple(
            (x.output, x.input, formulas.text(x.condition)) for x in aliases if x.condition
        ),
    )
