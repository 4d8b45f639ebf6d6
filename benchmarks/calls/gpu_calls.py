"""The host's time for a guarded call with two CuPy arrays, beside a bare launch and RawKernel."""

import ctypes
import os
import subprocess
import time
from pathlib import Path

import cupy
import smallest_model

SOURCE = Path(__file__).with_name("bare_launch.cu")
CALLS = 500  # fewer than fill the stream's queue, so that the GPU's own time does not count


def main() -> None:
    os.environ["GT_AOT_TARGETS"] = "cuda"
    with smallest_model.built() as root:
        from smallest.aot.ops import corner

        library = root / "bare_launch.so"
        command = ["nvcc", "-O2", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
        subprocess.run([*command, SOURCE, "-o", library], check=True)
        bare = ctypes.CDLL(str(library)).launch_many
        raw = cupy.RawKernel(SOURCE.read_text(), "corner")
        u, out = cupy.ones((4, 4)), cupy.zeros((4, 4))
        pointers = [ctypes.c_void_p(each.data.ptr) for each in (u, out)]

        def guarded() -> None:
            for _ in range(CALLS):
                corner(u, out, 2.0)

        def through_cupy() -> None:
            for _ in range(CALLS):
                raw((1,), (1,), (u, out, 2.0))

        loops = {
            "a bare launch, from C++": lambda: bare(*pointers, CALLS),
            "gt-aot": guarded,
            "cupy.RawKernel": through_cupy,
        }
        best = dict.fromkeys(loops, float("inf"))
        for _ in range(100):
            for label, loop in loops.items():
                out.fill(0)
                cupy.cuda.runtime.deviceSynchronize()
                start = time.perf_counter()
                loop()
                best[label] = min(best[label], (time.perf_counter() - start) / CALLS)
                assert out[0, 0] == 2
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    for label, seconds in best.items():
        print(f"{label:24}{seconds * 1e6:7.2f} µs {seconds / next(iter(best.values())):6.2f}x")


if __name__ == "__main__":
    main()
