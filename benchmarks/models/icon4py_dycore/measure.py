"""Checks each program against the JIT, and times both in turns."""

import contextlib
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable

import gt4py.next as gtx
from icon4py.model.atmosphere.diffusion.diffusion_utils import copy_field
from icon4py.model.common import dimension
from wave_model import Call, Model

TOLERANCE = 1e-9
"""Of a field's largest value. The JIT contracts and reorders its arithmetic."""
LARGER_THAN_ANY_CACHE = 1 << 28


def report(model: Model, turns: int) -> None:
    print(f"{model.cells} cells, {model.levels} levels, on the {model.target}")
    print(f"{'':66}calls  gt-aot µs     JIT µs  speed-up  streamed µs  difference")
    bandwidth = bytes_per_second(model, turns)
    step = whole_steps(model, turns)
    counts = Counter(each.kind for each in model.calls)
    together, worst = Counter(), 0.0
    for kind, call in {each.kind: each for each in model.calls}.items():
        taken, difference = measured(model, call, turns)
        taken["streamed"] = sum(each.nbytes for each in call.arrays) / bandwidth
        together.update({side: each * counts[kind] for side, each in taken.items()})
        worst = max(worst, difference)
        switches = "".join(str(int(value)) for _, value in kind[1])
        show(f"{call.program.name[:60]} {switches}", counts[kind], taken, f"{difference:12.0e}")
    show("all programs", len(model.calls), together)
    step["streamed"] = together["streamed"]
    show("a time step, stencil by stencil", len(model.calls), step)
    show("a time step, with native steps", 6, {**step, "gt-aot": step["steps"]})
    if worst > TOLERANCE:
        sys.exit(f"a field differs from the JIT's by {worst:.0e} of its largest value")


def whole_steps(model: Model, turns: int) -> dict[str, float]:
    taken = {side: [] for side in (*model.sides, "steps")}
    for _ in range(turns):
        for side, times in taken.items():
            with model.as_steps() if side == "steps" else contextlib.nullcontext():
                model.step(side)  # the other side has emptied the caches
                model.wait()
                start = time.perf_counter()
                model.step(side)
                model.wait()
                times.append(time.perf_counter() - start)
    return {side: statistics.median(times) for side, times in taken.items()}


def show(what: str, calls: int, taken: dict[str, float], more: str = "") -> None:
    ours, theirs, streamed = (taken.get(x, 0) * 1e6 for x in ("gt-aot", "JIT", "streamed"))
    times = f"{ours:11.0f}{theirs:11.0f}{theirs / ours:10.2f}{streamed:13.0f}"
    print(f"{what:66}{calls:5}{times}{more}", flush=True)


def measured(model: Model, call: Call, turns: int) -> tuple[dict[str, float], float]:
    """Each side's time, and the largest difference between their results."""
    arrays = [each for each in call.arrays if each.ndim and 0 not in each.strides]
    before = [each.copy() for each in arrays]

    def restore() -> None:
        for array, values in zip(arrays, before, strict=True):
            array[...] = values

    results = []
    for side in model.sides:
        call.run(side)
        results.append([each * 1.0 for each in arrays])
        restore()
    taken = seconds(model, call.run, turns, repeats=10 if model.target == "cuda" else 1)
    restore()
    pairs = zip(results[0], results[-1], strict=True)
    errors = [float(abs(ours - theirs).max() / (abs(theirs).max() or 1)) for ours, theirs in pairs]
    return taken, max(each if each == each else float("inf") for each in errors)


def bytes_per_second(model: Model, turns: int) -> float:
    """Of a copy between two large fields, counting what is read and what is written."""
    rows = LARGER_THAN_ANY_CACHE // 8 // model.levels
    domain = {dimension.CellDim: rows, dimension.KDim: model.levels}
    source, copy = (gtx.ones(domain, allocator=model.backend) for _ in range(2))
    program = copy_field.with_backend(model.backend)

    def stream(_side: str) -> None:
        if model.target == "cuda":  # a program's call would take as long as its copy
            copy.ndarray.data.copy_from_device_async(source.ndarray.data, source.ndarray.nbytes)
        else:
            program(source, copy, offset_provider={})

    taken = seconds(model, stream, turns)
    return 2 * source.ndarray.nbytes / min(taken.values())


def seconds(
    model: Model, work: Callable[[str], None], turns: int, repeats: int = 1
) -> dict[str, float]:
    """The sides take turns, since a shared machine's speed drifts."""
    taken = {side: [] for side in model.sides}
    for _ in range(turns):
        for side, times in taken.items():
            model.wait()
            start = time.perf_counter()
            for _ in range(repeats):
                work(side)
            model.wait()
            times.append((time.perf_counter() - start) / repeats)
    return {side: statistics.median(times) for side, times in taken.items()}
