"""The dispatcher's slow paths: arrays that are neither NumPy's nor CuPy's, and results on the GPU.

A stream is the integer value of a `cudaStream_t`.
"""

from __future__ import annotations

import contextlib
import dataclasses
import sys
from typing import Any

import numpy as np

_DLPACK_GPUS = (2, 13)  # CUDA memory and CUDA managed memory
_LEGACY_STREAM = 1  # the protocols forbid 0 for it


def export(array: Any, stream: int | None) -> Any:
    """The array's memory in a form that the dispatcher reads, or None for what is no array.

    That is a NumPy array, `(DLPack capsule, stream)`, or the parts of the CUDA array interface.
    `stream` is the call's, if an earlier argument has settled it.
    """
    if isinstance(array, np.generic):
        return None
    with contextlib.suppress(TypeError, ValueError, BufferError):
        return np.asarray(memoryview(array))
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is not None and interface.get("stream") is not None:
        return _describe(array, interface, interface["stream"])
    if hasattr(array, "__dlpack__") and hasattr(array, "__dlpack_device__"):
        if array.__dlpack_device__()[0] not in _DLPACK_GPUS:
            return _capsule(array), None
        stream = current_stream(array) if stream is None else stream
        return _capsule(array, stream=stream or _LEGACY_STREAM), stream
    if interface is not None:
        return _describe(array, interface, current_stream(array) if stream is None else stream)
    if hasattr(array, "__array_interface__"):
        return np.asarray(array)
    return None


def members(collection: Any) -> Any:
    """Those of a dataclass, which GT4Py takes for a tuple. Anything else stays as it is."""
    if not dataclasses.is_dataclass(collection) or hasattr(collection, "ndarray"):
        return collection
    return tuple(getattr(collection, each.name) for each in dataclasses.fields(collection))


def _capsule(array: Any, **options: int) -> Any:
    try:
        return array.__dlpack__(max_version=(1, 0), copy=False, **options)
    except TypeError:  # a producer from before DLPack 1
        return array.__dlpack__(**options)


def _describe(array: Any, interface: dict[str, Any], stream: int) -> tuple[Any, ...]:
    if interface.get("mask") is not None:
        raise TypeError("it has a mask")
    address, read_only = interface["data"]
    strides = interface.get("strides")
    return (
        np.dtype(interface["typestr"]),
        tuple(interface["shape"]),
        None if strides is None else tuple(strides),
        address or 0,
        bool(read_only),
        stream,
        array,
    )


def current_stream(array: Any = None) -> int:
    """PyTorch's current stream for its tensors, else CuPy's if it is in use, else the default."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        return int(torch.cuda.current_stream(array.device).cuda_stream)
    return int(cupy.cuda.get_current_stream().ptr) if cupy else 0


def wait_for(stream: int) -> None:
    import ctypes

    if status := ctypes.CDLL("libcuda.so.1").cuStreamSynchronize(ctypes.c_void_p(stream)):
        raise RuntimeError(f"waiting for the stream of an argument failed: CUDA error {status}")


def empty_on_gpu(
    stencil: str, shape: tuple[int, ...], dtype: Any, order: str, gpu: int, stream: int
) -> Any:
    try:
        import cupy
    except ImportError as error:
        raise RuntimeError(f"{stencil}: its results on the GPU need CuPy. Install it") from error

    with contextlib.ExitStack() as scope:
        if gpu >= 0 and gpu != cupy.cuda.runtime.getDevice():
            scope.enter_context(cupy.cuda.Device(gpu))
        # CuPy's pool hands out memory that is only free in the order of the current stream.
        if (stream or _LEGACY_STREAM) != (current_stream() or _LEGACY_STREAM):
            scope.enter_context(cupy.cuda.ExternalStream(stream))
        return cupy.empty(shape, dtype, order)
