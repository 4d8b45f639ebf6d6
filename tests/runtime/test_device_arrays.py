"""What the dispatcher hands to a CUDA kernel. Host memory stands in for the GPU's."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def check(python, tmp_path):
    shutil.copy(Path(__file__).with_name("stand_in_cupy.py"), tmp_path / "cupy.py")

    def run(code, **environment):
        preamble = """
        import cupy, types, pytest
        seen = np.zeros(6, np.int64)
        u = np.arange(8.0)[::2]
        def probe(u, out):
            ops.probe(u, out)
            return dict(zip(["library", "stream", "gpu", "sync", "data", "stride"], seen))
        def interface(array, **more):
            return types.SimpleNamespace(__cuda_array_interface__=array.__array_interface__ | more)
        """
        done = python(preamble + code, PYTHONPATH=str(tmp_path), **environment)
        assert (done.returncode, done.stderr) == (0, "")

    return run


def test_cupy_arrays_run_on_their_device_and_its_current_stream(check):
    check("""
        cupy.streams[1] = 77
        found = probe(cupy.ndarray(u, 1), cupy.ndarray(seen, 1))
        assert found == dict(library=3, stream=77, gpu=1, sync=0, data=u.ctypes.data, stride=2)
        cupy.streams[1] = 78
        assert probe(cupy.ndarray(u, 1), cupy.ndarray(seen, 1))["stream"] == 78
        assert probe(u, seen)["library"] == 1

        result = ops.scaled(cupy.ndarray(np.ones((2, 2))), factor=3)
        assert isinstance(result, cupy.ndarray) and (result.host == 3).all()
    """)


def test_devices_must_agree_except_for_a_host_table(check):
    check("""
        with pytest.raises(TypeError, match="'seen' is on the host, .* GPU, where argument 'u'"):
            probe(cupy.ndarray(u), seen)
        with pytest.raises(TypeError, match="'seen' is on GPU 1, but an earlier one is on GPU 0"):
            probe(cupy.ndarray(u), cupy.ndarray(seen, 1))
        with pytest.raises(TypeError, match='not built for it.*add "cuda" to `targets`'):
            ops.host_only(cupy.ndarray(u))

        e2c, edges = np.array([[1, 2]], np.int32), np.zeros(1)
        ops.neighbour_sum(cupy.ndarray(u), cupy.ndarray(edges), offset_provider={"E2C": e2c})
        assert edges[0] == 6
        with pytest.raises(TypeError, match="table 'E2C' is on the GPU"):
            ops.neighbour_sum(u, edges, offset_provider={"E2C": cupy.ndarray(e2c)})
    """)


def test_the_cuda_array_interface_brings_its_stream(check):
    check(
        """
        found = probe(interface(u, stream=55), interface(seen))
        assert found == dict(library=3, stream=55, gpu=-1, sync=1, data=u.ctypes.data, stride=2)
        cupy.streams[0] = 66
        assert probe(interface(u), interface(seen))["stream"] == 66
        with pytest.raises(ValueError, match="'seen' is read-only"):
            probe(interface(u), interface(seen, data=(seen.ctypes.data, True)))
        with pytest.raises(TypeError, match="'u' cannot be read as an array: it has a mask"):
            probe(interface(u, mask=1), interface(seen))
        """,
        GT_AOT_CHECK="sync",
    )


def test_a_dlpack_producer_is_told_the_stream(check):
    check("""
        told = []
        found = probe(cupy.OnlyDLPack(u, told), cupy.OnlyDLPack(seen, told))
        assert (found["library"], found["stream"], found["gpu"], told) == (3, 0, 0, [1, 1])
        cupy.streams[0] = 44
        assert probe(cupy.ndarray(u), cupy.OnlyDLPack(seen, told))["stream"] == told[-1] == 44
    """)
