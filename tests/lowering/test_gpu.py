"""What only a GPU has: streams, graphs, device memory and device faults."""

import numpy as np
import pytest

from tests.support import stencils

pytestmark = pytest.mark.gpu

SPIN = r"""
extern "C" __global__ void spin(volatile int* go, long long cycles) {
  for (const long long start = clock64(); !*go && clock64() - start < cycles;) {}
}
"""
A_MOMENT, TEN_SECONDS = 10**8, 2 * 10**10


@pytest.fixture(scope="module")
def cp():
    import cupy

    return cupy


@pytest.fixture(scope="module")
def spin(cp):
    kernel = cp.RawKernel(SPIN, "spin")
    return lambda go, cycles: kernel((1,), (1,), (go, np.int64(cycles)))


@pytest.fixture
def corners(model):
    return model.shims("corners")


def smoothed(u):
    return np.concatenate([u[:1], 0.5 * (u[2:] + u[:-2]), u[-1:]])


@pytest.mark.parametrize("kind", ["non-blocking", "legacy", "per-thread"])
def test_runs_in_order_on_the_current_stream(corners, cp, spin, kind):
    named = {"legacy": cp.cuda.Stream.null, "per-thread": cp.cuda.Stream.ptds}
    never, u, out, sums = cp.zeros(1, "i"), cp.zeros((50, 300)), cp.zeros((50, 300)), cp.zeros(50)
    corners.copy_and_sum(u, out, sums)
    cp.cuda.runtime.deviceSynchronize()
    with named.get(kind) or cp.cuda.Stream(non_blocking=True):
        spin(never, A_MOMENT)
        u.fill(2.0)
        corners.copy_and_sum(u, out, sums)
        assert sums.get().tolist() == [1200.0] * 50


def test_waits_neither_for_its_own_stream_nor_for_another(corners, cp, spin):
    own, other, third = (cp.cuda.Stream(non_blocking=True) for _ in range(3))
    go, u, out = cp.zeros(1, "i"), cp.ones(5000), cp.zeros(1)

    def calls():
        corners.smooth(u)
        corners.total(u, out)

    calls()
    go.fill(0)
    cp.cuda.runtime.deviceSynchronize()
    for stream in (other, own):
        with stream:
            spin(go, TEN_SECONDS)
    with own:
        calls()
    assert not own.done
    assert not other.done
    with third:
        go.fill(1)
    cp.cuda.runtime.deviceSynchronize()
    assert out.get()[0] == 5000


def test_a_graph_outlives_a_larger_call(corners, cp):
    small, large = (np.random.default_rng(size).random(size) for size in (8, 4096))
    with cp.cuda.Stream(non_blocking=True) as stream:
        captured, called, total = cp.asarray(small), cp.asarray(large), cp.zeros(1)
        stream.begin_capture()
        corners.smooth(captured)
        corners.total(captured, total)
        graph = stream.end_capture()
        corners.smooth(called)
        graph.launch(stream)
        graph.launch(stream)
        np.testing.assert_array_equal(called.get(), smoothed(large))
        np.testing.assert_array_equal(captured.get(), smoothed(smoothed(small)))
        np.testing.assert_allclose(total.get(), smoothed(smoothed(small)).sum())


def test_the_first_call_of_a_process_can_be_captured(model):
    code = """
        import cupy
        from lowering_model.aot.corners import smooth
        with cupy.cuda.Stream(non_blocking=True) as stream:
            u = cupy.array([0.0, 0.0, 4.0])
            stream.begin_capture()
            smooth(u)
            stream.end_capture().launch(stream)
            print(u.get().tolist())
    """
    assert model.python(code).stdout == "[0.0, 2.0, 4.0]\n"


def test_capture_is_refused_where_data_steers(model, cp):
    with cp.cuda.Stream(non_blocking=True) as stream:
        u, counts, out = cp.ones(4), cp.ones(2, "i"), cp.zeros(2)
        stream.begin_capture()
        with pytest.raises(RuntimeError, match=r"sized_by_data.*cannot be captured"):
            model.shims("constructs").sized_by_data(u, counts, out)
        stream.end_capture()


def test_two_streams_share_no_scratch(corners, cp):
    streams = [cp.cuda.Stream(non_blocking=True) for _ in range(2)]
    inputs = [cp.full(4_000_000, float(value)) for value in (1, 2)]
    sums = cp.zeros((2, 50))
    cp.cuda.runtime.deviceSynchronize()
    for round_ in range(50):
        for number, stream in enumerate(streams):
            with stream:
                corners.smooth(inputs[number])
                corners.total(inputs[number], sums[number, round_ : round_ + 1])
    cp.cuda.runtime.deviceSynchronize()
    assert sums.get().tolist() == [[4e6] * 50, [8e6] * 50]


def test_takes_no_new_memory_once_warm(corners, cp):
    u = cp.ones(10_000_000)
    free = []
    for _ in range(200):
        corners.smooth(u)
        cp.cuda.runtime.deviceSynchronize()
        free.append(cp.cuda.runtime.memGetInfo()[0])
    assert np.diff(free).tolist().count(0) > 190  # other processes may share the card


def test_results_are_cupy_arrays(corners, cp):
    result = corners.fused_multiply(*[cp.full(3, 2.0)] * 3)
    assert isinstance(result, cp.ndarray)
    assert result.get().tolist() == [6.0] * 3


def test_host_and_device_arrays_do_not_mix(corners, cp):
    with pytest.raises(TypeError, match=r"total.*'out'"):
        corners.total(cp.ones(3), np.zeros(1))


@pytest.mark.parametrize(
    "protocol", [["__cuda_array_interface__"], ["__dlpack__", "__dlpack_device__"]]
)
def test_other_device_arrays(corners, cp, protocol):
    u = cp.array([0.0, 0.0, 4.0, 8.0])
    foreign = type("Foreign", (), {name: getattr(u, name) for name in protocol})
    corners.smooth(foreign())
    assert u.get().tolist() == [0.0, 2.0, 4.0, 8.0]


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("columns", [slice(None), slice(3, 403), slice(3, 9)])
def test_copies_contiguous_pitched_and_neither(model, target, step, columns):
    u = np.random.default_rng(0).random((6, 8, 410))[:, ::step, columns]
    memory = np.zeros((6, 8, 410))
    out, plane, rows = memory[:, ::step, columns], np.zeros(u.shape[:2]), np.zeros(u.shape[::2])
    target.call(model.shims("constructs").copies, u, plane, rows, out)
    for got, wanted in ((out, u), (plane, u[:, :, 1]), (rows, u[:, 1])):
        np.testing.assert_array_equal(got, wanted)
    assert np.count_nonzero(memory) == u.size


def test_a_fault_names_its_stencil_and_the_first_stays_the_cause(model):
    code = """
        import os, cupy
        from lowering_model.aot.corners import look_up, smooth
        u, far, out = cupy.ones(4), cupy.full(4, 2**40), cupy.ones(4)
        for call in (lambda: look_up(u, far, out), lambda: smooth(u)):
            try:
                call()
            except RuntimeError as error:
                print(error, flush=True)
        os._exit(0)
    """
    done = model.python(code, env={"GT_AOT_CHECK": "sync"})
    first, second = done.stdout.splitlines()
    assert "look_up" in first
    assert "cudaErrorIllegalAddress" in first
    assert "cudaErrorIllegalAddress" in second
    assert not done.stderr


def test_another_gpu_is_named_beside_the_one_built_for(new_model, cp):
    own = cp.cuda.Device().compute_capability
    other = "75" if own != "75" else "90"
    source = stencils("""
        @dace.program
        def double(u: dace.float64[N]):
            u *= 2.0
    """)
    model = new_model({"ops.py": source}, {"targets": ["cuda"], "cuda-arch": [f"{other}-real"]})
    model.build()
    with pytest.raises(RuntimeError, match=rf"double.*{other}.* is {own}\b"):
        model.shims("ops").double(cp.ones(3))
