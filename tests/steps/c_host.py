"""A step's C ABI through ctypes, as a host in any language would use it."""

import ctypes
import types

import numpy as np

from gt_aot.signature import DTYPES

NONE, TRUTH, INTEGER, REAL, TEXT, ARRAY, HANDLE = range(7)


class View(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ("dtype", "device", "rank", "flags")),
        ("base", ctypes.c_int64),
        *((name, ctypes.c_int64 * 8) for name in ("shape", "stride", "origin")),
    )


class Value(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("kind", ctypes.c_int64),
        ("integer", ctypes.c_int64),
        ("real", ctypes.c_double),
        ("pointer", ctypes.c_void_p),
        ("view", View),
    )


class HostCall(ctypes.Structure):
    _fields_ = (
        ("arguments", ctypes.POINTER(Value)),
        ("count", ctypes.c_int64),
        ("stream", ctypes.c_void_p),
        ("result", Value),
        ("message", ctypes.c_char * 256),
    )


Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(HostCall), ctypes.c_void_p)


class Refused(Exception):
    pass


def value_of(name, given):
    value = Value(name.encode())
    if isinstance(given, bool | int):
        value.kind, value.integer = TRUTH if isinstance(given, bool) else INTEGER, given
    elif isinstance(given, float):
        value.kind, value.real = REAL, given
    elif given is not None:
        is_on_host = isinstance(given, np.ndarray)
        address = given.ctypes.data if is_on_host else given.data.ptr
        strides = tuple(each // given.itemsize for each in given.strides)
        dtype = DTYPES.index(given.dtype.name) + 1
        value.kind = ARRAY
        value.view = View(address, dtype, not is_on_host, given.ndim, 0, 0, given.shape, strides)
    return value


def python_of(value):
    if value.kind != ARRAY:
        known = {TRUTH: bool(value.integer), INTEGER: value.integer, REAL: value.real}
        text = ctypes.string_at(value.pointer).decode() if value.kind == TEXT else None
        return {**known, TEXT: text, HANDLE: value.pointer}.get(value.kind)
    view, dtype = value.view, np.dtype(DTYPES[value.view.dtype - 1])
    strides = tuple(each * dtype.itemsize for each in view.stride[: view.rank])
    layout = {"shape": tuple(view.shape[: view.rank]), "strides": strides, "typestr": dtype.str}
    interface = {**layout, "data": (view.data, False), "version": 3}
    if view.device:
        import cupy

        return cupy.asarray(types.SimpleNamespace(__cuda_array_interface__=interface))
    return np.asarray(types.SimpleNamespace(__array_interface__=interface))


class Step:
    def __init__(self, model, name):
        self._library = ctypes.CDLL(model.prefix / "lib" / f"lib{model.package}_stencils.so")
        self._prefix, self._own, self._callbacks = model.package, ctypes.c_void_p(), []
        self._call("new", name.encode(), ctypes.byref(self._own), own=())

    def _call(self, verb, *arguments, own=None):
        function = getattr(self._library, f"{self._prefix}_aot_step_{verb}")
        if function(*((self._own,) if own is None else own), *arguments):
            last_error = getattr(self._library, f"{self._prefix}_last_error")
            last_error.restype = ctypes.c_char_p
            raise Refused(last_error().decode())

    def load(self, file, device="cpu"):
        self._call("load", bytes(file), int(device == "cuda"))

    def __setitem__(self, name, given):
        self._call("set", ctypes.byref(value_of(name, given)), None)

    def __getitem__(self, name):
        self._call("get", name.encode(), ctypes.byref(found := Value()), None)
        return python_of(found)

    def on(self, name, function):
        def call_back(pointer, _):
            call = pointer.contents
            given = [(x.name.decode(), python_of(x)) for x in call.arguments[: call.count]]
            try:
                result = function(*(x for k, x in given if not k), **{k: x for k, x in given if k})
            except OSError as error:
                call.message = str(error).encode()
                return 7
            call.result = result if isinstance(result, Value) else value_of("", result)
            return 0

        self._callbacks.append(Callback(call_back))
        self._call("on", name.encode(), self._callbacks[-1], None)

    def __call__(self, stream=0, **keywords):
        values = (Value * len(keywords))(*(value_of(*each) for each in keywords.items()))
        context = (ctypes.c_int64 * 2)(stream, 0)
        self._call("run", values, ctypes.c_int64(len(keywords)), context)
