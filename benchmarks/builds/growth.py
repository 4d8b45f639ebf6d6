"""Lowers stencils of a usual size and of ten times that, and prints how time and code grow.

Growth is linear where a ratio is at most the factor. Nothing is compiled. Times are CPU seconds,
for both targets. A sampling timer gives each moment to the innermost caller that is ours, DaCe's
or GT4Py's, and so tells our share from that of their parsers.
"""

import argparse
import collections
import signal
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import growing_stencils as kinds

from gt_aot import lowering
from gt_aot.engine.parallel import garbage_collection
from gt_aot.ir import inequalities

USUAL_SIZES = {
    kinds.switches: 12,
    kinds.outputs: 20,
    kinds.arguments: 20,
    kinds.statements: 20,
    kinds.updates: 20,
}
OWNERS = {"gt_aot": "ours", "dace": "theirs", "gt4py": "theirs"}
SAMPLE_SECONDS = 0.001
LEAST_SECONDS = 2.0


def owner_of(frame: FrameType | None) -> str:
    while frame:
        if owner := OWNERS.get(frame.f_globals.get("__name__", "").partition(".")[0]):
            return owner
        frame = frame.f_back
    return "neither"


def measure(kind: Callable[[int], str], count: int, folder: Path) -> dict[str, float]:
    """Short runs are repeated, so that they get enough samples."""
    samples: collections.Counter[str] = collections.Counter()
    signal.signal(signal.SIGPROF, lambda _, frame: samples.update([owner_of(frame)]))
    signal.setitimer(signal.ITIMER_PROF, SAMPLE_SECONDS, SAMPLE_SECONDS)
    start, runs = time.thread_time(), 0
    while time.thread_time() - start < LEAST_SECONDS:
        inequalities.is_possible.cache_clear()
        lowered = lowering.lower(kinds.load(kind, count, folder), kinds.OPTIONS)
        runs += 1
    signal.setitimer(signal.ITIMER_PROF, 0)
    seconds_per_sample = (time.thread_time() - start) / runs / samples.total()
    return {
        "gt-aot, s": samples["ours"] * seconds_per_sample,
        "DaCe and GT4Py, s": samples["theirs"] * seconds_per_sample,
        **{f"{part}, kB": size / 1000 for part, size in kinds.code_sizes(lowered).items()},
    }


def main() -> None:
    by_name = {kind.__name__: kind for kind in USUAL_SIZES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=by_name, action="append")
    parser.add_argument("--factor", type=int, default=10)
    chosen = parser.parse_args()
    garbage_collection.collect_in_worker()
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen.only or by_name:
            kind, folder = by_name[name], Path(scratch)
            lowering.lower(kinds.load(kind, 2, folder), kinds.OPTIONS)  # imports and probes
            counts = (USUAL_SIZES[kind], USUAL_SIZES[kind] * chosen.factor)
            usual, large = (measure(kind, count, folder) for count in counts)
            print(f"{name:24}{counts[0]:>10}{counts[1]:>10}{'ratio':>8}")
            for part, figure in usual.items():
                ratio = large[part] / figure if figure else float("nan")
                print(f"  {part:22}{figure:10.2f}{large[part]:10.2f}{ratio:8.1f}", flush=True)


if __name__ == "__main__":
    main()
