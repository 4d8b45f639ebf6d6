"""The dispatcher's slow paths: arrays that are neither NumPy's nor CuPy's, and results on the GPU.

A stream is the integer value of a `cudaStream_t`. A GPU is its number, or -1 for the current one.
"""

from __future__ import annotations

import contextlib
import dataclasses
import sys
from typing import Any

import numpy as np

from . import _dispatcher  # type: ignore[attr-defined]

_DLPACK_CUDA, _DLPACK_MANAGED = 2, 13
_LEGACY_STREAM = 1  # the protocols forbid 0 for it
_PER_THREAD_STREAM = 2
_LABELLED = {
    *(("xarray", name) for name in ("DataArray", "Variable")),
    *(("pandas", name) for name in ("Series", "DataFrame")),
}


def export(array: Any, stream: int | None) -> Any:
    """The array's memory in a form that the dispatcher reads, or None for what is no array.

    That is a NumPy array, `(DLPack capsule, stream)`, or the parts of the CUDA array interface.
    `stream` is the call's, if an earlier argument has settled it.
    """
    if isinstance(array, np.generic):
        return None
    if is_labelled(array):
        return export(_without_labels(array), stream)
    if type(array) is np.ndarray:
        return array
    with contextlib.suppress(TypeError, ValueError, BufferError):
        return np.asarray(memoryview(array))
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is not None and interface.get("stream") is not None:
        return _describe(array, interface, interface["stream"])
    if hasattr(array, "__dlpack__") and hasattr(array, "__dlpack_device__"):
        return _through_dlpack(array, stream)
    if interface is not None:
        return _describe(array, interface, stream)
    if hasattr(array, "__array_interface__"):
        return np.asarray(array)
    return None


def is_labelled(value: Any) -> bool:
    homes = {
        (str(each.__module__).partition(".")[0], each.__name__) for each in type(value).__mro__
    }
    return not homes.isdisjoint(_LABELLED)


def _without_labels(array: Any) -> Any:
    """The memory that it holds. Where that takes a copy, the copy is read-only."""
    if not hasattr(array, "iloc"):
        if array.chunks is not None:
            raise TypeError("it is chunked, and so is not in memory. Call its `load()` first")
        return array.load().data
    values = array.to_numpy()
    if not np.may_share_memory(values, array.to_numpy()):
        values.flags.writeable = False
    return values


def members(collection: Any) -> Any:
    """Those of a dataclass, which GT4Py takes for a tuple. Anything else stays as it is."""
    if not dataclasses.is_dataclass(collection) or hasattr(collection, "ndarray"):
        return collection
    return tuple(getattr(collection, each.name) for each in dataclasses.fields(collection))


def _through_dlpack(array: Any, stream: int | None) -> tuple[Any, int | None]:
    kind, gpu = array.__dlpack_device__()
    if kind not in (_DLPACK_CUDA, _DLPACK_MANAGED):
        return _capsule(array), None
    if stream is None and kind == _DLPACK_MANAGED:
        # Only the address tells the GPU, and so the stream that the producer must be told.
        capsule = _capsule(array, stream=_LEGACY_STREAM)
        stream = current_stream(array, _dispatcher.gpu_of(capsule))
        if stream <= _LEGACY_STREAM:
            return capsule, stream
    elif stream is None:
        stream = current_stream(array, gpu)
    return _capsule(array, stream=stream or _LEGACY_STREAM), stream


def _capsule(array: Any, **options: int) -> Any:
    try:
        return array.__dlpack__(max_version=(1, 0), copy=False, **options)
    except TypeError:  # a producer from before DLPack 1
        return array.__dlpack__(**options)


def _describe(array: Any, interface: dict[str, Any], stream: int | None) -> tuple[Any, ...]:
    if interface.get("mask") is not None:
        raise TypeError("it has a mask")
    address, read_only = interface["data"]
    strides = interface.get("strides")
    # An array with no elements may have any address.
    gpu = -1 if 0 in interface["shape"] else _dispatcher.gpu_of(address or 0)
    return (
        np.dtype(interface["typestr"]),
        tuple(interface["shape"]),
        None if strides is None else tuple(strides),
        address or 0,
        bool(read_only),
        current_stream(array, gpu) if stream is None else stream,
        gpu,
        array,
    )


def current_stream(array: Any = None, gpu: int = -1) -> int:
    """PyTorch's current stream for its tensors, else CuPy's if it is in use, else the default."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        return int(torch.cuda.current_stream(array.device).cuda_stream)
    if not cupy:
        return 0
    stream = cupy.cuda.get_current_stream() if gpu < 0 else cupy.cuda.get_current_stream(gpu)
    return int(stream.ptr)


def wait_for(stream: int, gpu: int) -> None:
    import ctypes

    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            raise RuntimeError(f"waiting for the stream of an argument failed: CUDA error {status}")

    with contextlib.ExitStack() as scope:
        if gpu >= 0 and stream <= _PER_THREAD_STREAM:  # each GPU has default streams of its own
            device, context = ctypes.c_int(), ctypes.c_void_p()
            call("cuDeviceGet", ctypes.byref(device), gpu)
            call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
            scope.callback(call, "cuDevicePrimaryCtxRelease_v2", device)
            call("cuCtxPushCurrent_v2", context)
            scope.callback(call, "cuCtxPopCurrent_v2", ctypes.byref(context))
        call("cuStreamSynchronize", ctypes.c_void_p(stream))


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


def current_place() -> tuple[int, int] | None:
    """CuPy's current GPU and stream. None on a machine that has no GPU."""
    cupy = sys.modules["cupy"]
    try:
        return cupy.cuda.runtime.getDevice(), current_stream()
    except cupy.cuda.runtime.CUDARuntimeError:
        return None
