"""Runs one test on every target. Build with `settings()`, and ask for the `target` fixture.

def test_scale(ops, target):
    target.call(ops.scale, a, b, 2.0)   # NumPy arrays, or views of them, on either target
"""

import functools
import shutil
import subprocess

import numpy as np
import pytest

EXCLUDED = {
    ("cuda", "test_blas"): "BLAS and LAPACK serve the CPU; the GPU gets plain loops",
    ("cuda", "test_cpp_exception"): "device code cannot throw",
}
"""The tests that one target does not run, by the start of their names, and why."""


@functools.cache
def has_gpu():
    if not shutil.which("nvidia-smi"):
        return False
    return "GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout


def settings(**more):
    """Wherever there is an nvcc, GPU code is compiled and linked, even if it cannot be run."""
    architectures = ["80-virtual", "90-real"] if has_gpu() else ["90-real"]
    cuda = {"targets": ["cpu", "cuda"], "cuda-arch": architectures}
    return {**(cuda if shutil.which("nvcc") else {}), **more}


def parametrize(metafunc):
    name = metafunc.function.__name__
    excluded = {target for target, start in EXCLUDED if name.startswith(start)}
    choices = {"cpu": pytest.param(Cpu()), "cuda": pytest.param(Cuda(), marks=pytest.mark.gpu)}
    kept = {key: choice for key, choice in choices.items() if key not in excluded}
    metafunc.parametrize("target", kept.values(), ids=list(kept))


class Cpu:
    name = "cpu"

    @property
    def xp(self):
        return np

    def to_host(self, array):
        return array

    def call(self, stencil, *arguments, **keywords):
        return stencil(*arguments, **keywords)


class Cuda:
    name = "cuda"

    @property
    def xp(self):
        import cupy

        return cupy

    def to_host(self, value):
        if isinstance(value, tuple):
            return tuple(map(self.to_host, value))
        return value.get() if isinstance(value, self.xp.ndarray) else value

    def call(self, stencil, *arguments, **keywords):
        """Mirrors the memory behind each NumPy array, so that views and overlaps carry over."""
        mirrors = {}
        try:
            given = self._mirror(arguments, mirrors)
            return self.to_host(stencil(*given, **self._mirror(keywords, mirrors)))
        finally:
            for host, device in mirrors.values():
                if host.flags.writeable:
                    host[...] = device.get()

    def _mirror(self, value, mirrors):
        if isinstance(value, dict):
            return {key: self._mirror(each, mirrors) for key, each in value.items()}
        if isinstance(value, tuple):
            return tuple(self._mirror(each, mirrors) for each in value)
        if not isinstance(value, np.ndarray):
            return value
        if not value.size:
            return self.xp.empty(value.shape, value.dtype)
        owner = value
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        memory = owner.ravel(order="K").view(np.uint8)
        if id(owner) not in mirrors:
            mirrors[id(owner)] = (memory, self.xp.asarray(memory))
        start = mirrors[id(owner)][1].data + (value.ctypes.data - owner.ctypes.data)
        return self.xp.ndarray(value.shape, value.dtype, start, value.strides)
