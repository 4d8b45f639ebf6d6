"""Times `gt-aot build` beside DaCe's JIT: cold, with nothing changed, and after one edit.

With --scale it also builds a larger model, and with --target cuda it times nvcc's side instead.
Each figure is the wall time of a whole process; the short ones are the best of five.
"""

import argparse
import contextlib
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from many_stencils import build, seconds, show, write_model

JIT = [sys.executable, str(Path(__file__).with_name("dace_jit.py").resolve()), "compile"]


def cpu(scratch: Path, count: int, scale: int | None) -> None:
    root = scratch / "model"
    modules = write_model(root, count)
    importing = min(python(root, f"import {', '.join(modules)}") for _ in range(5))
    jit = seconds(root, *JIT, "cpu", *modules)
    with worker_memory() as peak:
        cold, _ = build(root)
    show(f"cold, {count} stencils", cold, "DaCe's JIT", jit, "0.5")

    unchanged, report = min((build(root) for _ in range(5)), key=lambda each: each[0])
    assert report["lowered"] == report["compiled"] == []
    show("nothing changed", unchanged, "the model's import", importing, "2")

    source = root / "many" / "part_0.py"
    source.write_text(source.read_text().replace("= 0.5 *", "= 0.25 *"))
    edited, report = build(root)
    assert len(report["lowered"]) == 1
    show("one stencil edited", edited, "the cold build", cold, "0.2")

    if scale:
        large = scratch / "large"
        write_model(large, scale)
        with worker_memory() as large_peak:
            large_cold, _ = build(large)
        peer = f"{count} stencils"
        show(f"cold, {scale} stencils", large_cold, peer, cold, f"{1.1 * scale / count:g}")
        show("a worker's own memory", max(large_peak), peer, max(peak), "1", unit="MiB")
        shim = [
            min(python(each, "import many.aot.part_0") for _ in range(20)) for each in (large, root)
        ]
        show("importing one shim", shim[0] * 1000, peer, shim[1] * 1000, "1", unit="ms")


def cuda(scratch: Path, count: int, architecture: str) -> None:
    cold = {}
    for each in {1, min(24, count), count}:
        write_model(scratch / str(each), each)
        cold[each], _ = build(
            scratch / str(each), GT_AOT_TARGETS="cuda", GT_AOT_CUDA_ARCH=architecture
        )
    modules = write_model(scratch / "jit", count)
    settings = {"DACE_compiler_cuda_cuda_arch": architecture, "DACE_compiler_cuda_backend": "cuda"}
    jit = seconds(scratch / "jit", *JIT, "cuda", *modules, **settings)
    show(f"cold, {count} stencils", cold[count], "DaCe's JIT", jit, "0.125")
    show(f"cold, {min(24, count)} stencils", cold[min(24, count)], "one stencil", cold[1], "3")


def python(root: Path, code: str) -> float:
    return seconds(root, sys.executable, "-c", code)


@contextlib.contextmanager
def worker_memory() -> Iterator[list[float]]:
    """Samples the MiB that each worker has written to, which leaves out what it shares."""
    samples = [0.0]
    done = threading.Event()

    def children(process: str) -> list[str]:
        return Path(f"/proc/{process}/task/{process}/children").read_text().split()

    def sample(own: str = Path("/proc/self").resolve().name) -> None:
        while not done.wait(0.5):
            with contextlib.suppress(OSError):
                for child in (child for builder in children(own) for child in children(builder)):
                    if b"gt_aot\0build" in Path(f"/proc/{child}/cmdline").read_bytes():
                        usage = Path(f"/proc/{child}/smaps_rollup").read_text()
                        samples.extend(
                            int(kb) / 1024 for kb in re.findall(r"Private_Dirty: *(\d+)", usage)
                        )

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--count", type=int, help="stencils (default: 60, or 32 for cuda)")
    parser.add_argument("--scale", type=int, metavar="COUNT", help="as in --scale 600")
    parser.add_argument("--cuda-arch", default="90")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if chosen.target == "cuda":
            cuda(Path(scratch), chosen.count or 32, chosen.cuda_arch)
        else:
            cpu(Path(scratch), chosen.count or 60, chosen.scale)


if __name__ == "__main__":
    main()
