"""Runs a DaCe program as the plain Python and NumPy that it also is."""

import types

import dace
import numpy as np


def random_arguments(program, sizes, rng):
    """Arrays are slices of larger ones, unless they must be contiguous."""
    arguments = {}
    for name, kind in program.f.__annotations__.items():
        if name == "return":
            continue
        if isinstance(kind, dace.typeclass):
            arguments[name] = _random(kind.type, (), rng)[()] if name != "steps" else 3
            continue
        shape = [int(dace.symbolic.evaluate(extent, sizes)) for extent in kind.shape]
        pad = 0 if program.f.__name__ == "reshaped" else int(rng.integers(3))
        whole = _random(kind.dtype.type, [extent + 2 * pad for extent in shape], rng)
        arguments[name] = whole[tuple(slice(pad, pad + extent) for extent in shape)]
    return arguments


def _random(dtype, shape, rng):
    if np.issubdtype(dtype, np.integer):
        return np.asarray(rng.integers(-50, 50, shape)).astype(dtype)
    values = np.asarray(rng.uniform(-1, 1, shape))
    if np.issubdtype(dtype, np.complexfloating):
        return (values + 1j * rng.uniform(-1, 1, shape)).astype(dtype)
    return values > 0 if np.issubdtype(dtype, np.bool_) else values.astype(dtype)


def memory_of(arguments):
    """With what lies around each slice, which no call may touch."""
    arrays = (each for each in arguments.values() if isinstance(each, np.ndarray))
    return [each if each.base is None else each.base for each in arrays]


def as_python(program, sizes):
    scope = dict(program.f.__globals__)
    for name, value in scope.items():
        if isinstance(value, dace.frontend.python.parser.DaceProgram):
            scope[name] = types.FunctionType(value.f.__code__, scope)
    scope.update(sizes)
    return types.FunctionType(program.f.__code__, scope)
