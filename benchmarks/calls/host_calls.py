"""What the guards add to a kernel in C++ and Fortran, beside calls through embedded Python."""

import ctypes
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
import smallest_model

from gt_aot import emit, manifest

SOURCES = Path(__file__).with_suffix("")


def through_python(library: Path, stencil: Any, calls: int) -> float:
    """The host hands over two buffers, and Python makes arrays of them for the stencil."""

    def glue(u: memoryview, out: memoryview, factor: float) -> None:
        stencil(np.ndarray((4, 4), float, u), np.ndarray((4, 4), float, out), factor)

    measure = ctypes.PyDLL(str(library)).measure
    measure.argtypes, measure.restype = (ctypes.py_object, ctypes.c_int), ctypes.c_double
    return float(measure(glue, calls))


def main() -> None:
    with smallest_model.built() as root:
        from smallest.aot.ops import corner

        def run(*command: object) -> str:
            return subprocess.check_output([str(word) for word in command], cwd=root, text=True)

        aot = root / "smallest/aot"
        prefix, libraries = aot / emit.PRIVATE_DIR, aot / emit.LIBRARY_DIR
        link = (f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lsmallest_stencils", "-ldl")
        headers = (f"-I{prefix / 'include'}", f"-I{emit.INCLUDE_DIR}")
        run("c++", "-O2", "-std=c++17", *headers, SOURCES / "host.cpp", *link, "-o", "cpp")
        modules = prefix / "share/smallest/smallest.f90"
        run("gfortran", "-O2", modules, SOURCES / "host.f90", *link, "-o", "fortran")
        python = f"-I{sysconfig.get_path('include')}"
        run("c++", "-O2", "-shared", "-fPIC", python, SOURCES / "embedded.cpp", "-o", "embedded.so")

        (stencil,) = manifest.loads((aot / emit.MANIFEST_FILE).read_text()).stencils
        (kernels,) = libraries.glob("*_kernels_*")
        bare, cpp = map(float, run("./cpp", kernels, dict(stencil.entries)["cpu"]).split())
        dace = smallest_model.compiled_by_dace(root)
        times = {
            "bare kernel": bare,
            "C++": cpp,
            "Fortran": float(run("./fortran")),
            "embedded Python, gt-aot": through_python(root / "embedded.so", corner, 20_000),
            "embedded Python, DaCe": through_python(
                root / "embedded.so", lambda u, out, x: dace(u=u, out=out, factor=x, N=4, M=4), 500
            ),
        }
    for label, nanoseconds in times.items():
        print(f"{label:24}{nanoseconds:9.1f} ns {nanoseconds - bare:+9.1f}", end="")
        print(f"{nanoseconds / cpp:8.1f}x C++ {nanoseconds / times['Fortran']:8.1f}x Fortran")


if __name__ == "__main__":
    main()
