"""DaCe's own builds of a kernel, and the time that it takes to stream a kernel's bytes."""

import functools
import importlib
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dace
import numpy as np
from dace.sdfg.utils import load_precompiled_sdfg
from dace.transformation.auto import auto_optimize

DACE_PEERS = ("DaCe", "auto_optimize")


def compile_with_dace(root: Path, layout: str, name: str, peer: str, target: str) -> None:
    """Leaves the build in its folder, or says why there is none."""
    folder = _folder(root, layout, name, peer)
    if (folder / "done").exists():
        return
    warnings.simplefilter("ignore")
    sys.path.insert(0, str(root))
    sdfg = getattr(importlib.import_module(f"bench.{layout}"), name).to_sdfg()
    sdfg.name = folder.name
    try:
        if peer == "auto_optimize":
            device = dace.DeviceType.GPU if target == "cuda" else dace.DeviceType.CPU
            auto_optimize.auto_optimize(sdfg, device, use_gpu_storage=target == "cuda")
        elif target == "cuda":
            auto_optimize.apply_gpu_storage(sdfg)
            sdfg.apply_gpu_transformations()
        sdfg.build_folder = str(folder)
        sdfg.compile(return_program_handle=False)
        sdfg.save(str(folder / "program.sdfg"))
        (folder / "done").touch()
    except Exception as error:
        print(f"{peer} cannot build {layout}.{name}: {str(error)[:100]!r}", file=sys.stderr)


def dace_call(root: Path, layout: str, name: str, peer: str, **arguments: Any) -> Callable | None:
    """DaCe's unchecked call, which is its fastest."""
    folder = _folder(root, layout, name, peer)
    if not (folder / "done").exists():
        return None
    sdfg = dace.SDFG.from_file(str(folder / "program.sdfg"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compiled = load_precompiled_sdfg(str(folder), sdfg)
    return functools.partial(compiled.fast_call, *compiled.construct_arguments(**arguments))


def _folder(root: Path, layout: str, name: str, peer: str) -> Path:
    return root / "dace" / f"{layout}_{name}_{peer.lower()}"


def streaming_call(arrays: dict[str, Any], passes: int) -> Callable:
    """Reads each of the largest inputs once and writes the output, if that is as large."""
    size = max(each.size for each in arrays.values())
    inputs = [each.ravel() for name, each in arrays.items() if each.size == size and name != "out"]
    out = arrays["out"].ravel()
    if not isinstance(out, np.ndarray):
        half = (len(inputs) + (out.size == size)) * size // 2
        source, target = (type(out)((half,), out.dtype) for _ in range(2))
        return lambda: [
            target.data.copy_from_device_async(source.data, source.nbytes) for _ in range(passes)
        ]
    stream = _streamer(len(inputs), out.size == size)
    return lambda: [stream(out, *inputs) for _ in range(passes)]


@functools.cache
def _streamer(count: int, writes: bool) -> Callable:
    import numba

    names = "abc"[:count]
    value = " + ".join(f"{name}[n]" for name in names)
    scope = {"numba": numba}
    exec(
        f"def stream(out, {', '.join(names)}):\n"
        "    total = 0.0\n"
        "    for n in numba.prange(a.size):\n"
        f"        {'out[n] =' if writes else 'total +='} {value}\n"
        "    return total",
        scope,
    )
    return numba.njit(parallel=True, fastmath=True)(scope["stream"])
