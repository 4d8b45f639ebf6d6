"""Steps as objects of C, C++ and Fortran, and the files of their state."""

from pathlib import Path

import numpy as np
import pytest

from tests.hosts.test_logicals import ifx  # noqa: F401
from tests.steps import c_host
from tests.steps.c_host import Refused
from tests.support import run

HOSTS = Path(__file__).parent / "hosts"


@pytest.fixture
def core(stepped, in_numpy):
    return stepped.load("examples").Core(in_numpy)


@pytest.fixture
def state(stepped, tmp_path):
    """Of a core like `core`, in a folder with an awkward name."""
    (folder := tmp_path / "a run").mkdir()
    saved = stepped.load("examples").Core(stepped.shims("stencils"))
    stepped.shims().save_step("advance", folder / "advance.state", saved, np.ones((6, 5)))
    stepped.shims().save_step("adapt", folder / "adapt.state", saved)
    return folder / "advance.state"


@pytest.fixture
def step(stepped, state):
    made = c_host.Step(stepped, "advance")
    made.load(state)
    made.on("exchange", stepped.load("halo").Halo().exchange)
    return made


def test_views_of_one_array_stay_so_and_swaps_carry_over(step, state, core, target):
    step.load(state, target.name)
    tracer = np.ones((6, 5))
    for dt, more in ((0.5, {"is_first": True}), (0.5, {}), (2.0, {})):
        step(dt=dt, **more)
        core.advance(tracer, dt, **more)
    for name, expected in {"now_u": core.levels.now.u, "tracer": tracer}.items():
        np.testing.assert_array_equal(target.to_host(step[name]), expected)
    assert (step["self.levels.now.time"], step["steps"], step["peak"]) == (3.0, 3, core.peak)


def test_a_host_may_give_every_input_itself(stepped, core):
    step = c_host.Step(stepped, "repeat")
    with pytest.raises(Refused, match=r"repeat: .*`self.left` has no value"):
        step(passes=2)
    step["left"], step["self.right"] = left, right = core.left.copy(), core.right.copy()
    step(passes=2)
    core.repeat(2)
    np.testing.assert_array_equal([left, right], [core.left, core.right])
    with pytest.raises(Refused, match="it assumes that `passes` is 2, but it is 7"):
        step(passes=7)


def test_handles_and_results_pass_between_callbacks(stepped, state, core):
    halo, requests = stepped.load("halo"), {}

    def start(array):
        requests[42] = halo.Request(array)
        return c_host.Value(b"", c_host.HANDLE, pointer=42)

    step = c_host.Step(stepped, "adapt")
    step.load(state.with_name("adapt.state"))
    step.on("start", start)
    step.on("over_all_ranks", halo.over_all_ranks)
    with pytest.raises(Refused, match=r"it calls back to `wait`\. Give that with `on`"):
        step(limit=0.1)
    step.on("wait", lambda handle: requests.pop(handle).wait())
    for _ in range(3):
        step(limit=0.1)
        assert step["result[0]"] == core.adapt(0.1)[0]
        np.testing.assert_array_equal(step["self.pair[0]"], core.pair[0])
    step["rate"] = -1.0
    with pytest.raises(Refused, match="`over_all_ranks` failed with 7: the network is down"):
        step(limit=0.1)


@pytest.mark.parametrize(
    ("keywords", "text"),
    [
        ({}, "`dt` has no value"),
        ({"dt": 1.0, "tracer": np.ones((8, 5))}, r"float64\(8, 5\), but .* another mesh"),
        ({"dt": 1.0, "tracer": np.ones((6, 5), "f")}, r"float32\(6, 5\), .* another precision"),
        ({"dt": 1.0, "tracre": 1}, "it has no input `tracre`"),
        ({"dt": 1.0, "rate": 1.0}, "`rate` is no keyword"),
        ({"dt": 1.0, "tracer": None}, "`tracer` is an array .*, but it is None"),
    ],
)
def test_a_refused_call_changes_nothing(step, core, keywords, text):
    with pytest.raises(Refused, match=f"advance: .*{text}"):
        step(**keywords)
    np.testing.assert_array_equal(step["new_u"], core.levels.new.u)
    assert step["steps"] == 0


def test_a_bad_state_file_changes_nothing(stepped, step, state):
    step(dt=1.0)
    good, generator = state.read_bytes(), np.random.default_rng(0)

    def refusal(content):
        state.write_bytes(content)
        with pytest.raises(Refused, match=f"advance: {state}") as caught:
            step.load(state)
        return str(caught.value)

    assert "is no state file" in refusal(b"") and "is no state file" in refusal(b"x" * 999)
    assert "another step, adapt" in refusal(state.with_name("adapt.state").read_bytes())
    assert "from another build" in refusal(good[:16] + b"x" + good[17:])
    assert "cut short" in refusal(good[:-1])
    for at in generator.integers(112, len(good), 200):
        assert "Save it again" in refusal(good[:at] + bytes([good[at] ^ 0x41]) + good[at + 1 :])
    with pytest.raises(Refused, match=r"cannot use .*gone: No such file"):
        step.load(state.with_name("gone"))
    assert step["steps"] == 1


def test_saving_checks_a_whole_call_and_leaves_no_part_of_a_file(stepped, state):
    before = state.read_bytes()
    saved = stepped.load("examples").Core(stepped.shims("stencils"))
    with pytest.raises(TypeError, match="must have dtype float64"):
        stepped.shims().save_step("advance", state, saved, np.ones((6, 5), "f"), 1.0)
    with pytest.raises(LookupError, match=r"no step 'advnace'. It has: adapt, advance"):
        stepped.shims().save_step("advnace", state)
    assert state.read_bytes() == before and len([*state.parent.iterdir()]) == 2


def check_host(stepped, state, core, command, source):
    prefix = stepped.prefix
    linking = (f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lstepped_stencils")
    run(*command, f"-I{prefix}/include", HOSTS / source, *linking, "-o", "host", cwd=state.parent)
    tracer = np.arange(30.0).reshape(6, 5)
    core.rate = 0.25
    for number in range(3):
        core.advance(tracer, 0.5, number == 0)
    *numbers, message = run("./host", cwd=state.parent).stdout.strip().splitlines()
    assert [*map(float, numbers)] == [*core.levels.now.u.flat, *tracer.flat, core.peak]
    assert "the link is down" in message


@pytest.mark.parametrize(
    ("compiler", "source"), [("cc -std=c99", "host.c"), ("c++ -std=c++17", "host.cpp")]
)
def test_c_and_cpp(stepped, state, core, compiler, source):
    check_host(stepped, state, core, [*compiler.split(), "-Wall", "-Wextra", "-Werror"], source)


def test_fortran(stepped, state, core):
    strictest = ("-std=f2008", "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-compare-reals")
    checks = ("-fcheck=all", "-ffpe-trap=invalid,zero,overflow")
    module = stepped.prefix / "share/stepped/stepped.f90"
    check_host(stepped, state, core, ["gfortran", *strictest, *checks, module], "host.f90")


@pytest.mark.full
def test_intels_fortran(stepped, state, core, ifx):  # noqa: F811
    check_host(
        stepped, state, core, [*ifx, stepped.prefix / "share/stepped/stepped.f90"], "host.f90"
    )


def test_a_warm_step_allocates_nothing(stepped, state):
    prefix = stepped.prefix
    linking = (f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lstepped_stencils", "-rdynamic")
    run("cc", f"-I{prefix}/include", HOSTS / "counting.c", *linking, "-o", "host", cwd=state.parent)
    cold, warm = map(
        int, run("./host", cwd=state.parent, env={"OMP_NUM_THREADS": 2}).stdout.split()
    )
    assert cold > 0 and warm == 0


@pytest.mark.gpu
def test_a_cuda_graph_captures_a_step(stepped, state, core):
    """Two calls swap the time levels back. A capture fails if anything waits for the device."""
    import cupy

    stepped.shims().save_step("drift", state, type(core)(stepped.shims("stencils")))
    step, stream = c_host.Step(stepped, "drift"), cupy.cuda.Stream(non_blocking=True)
    step.load(state, "cuda")
    step.on("exchange", lambda *arrays, width: None)
    core.halo.exchange = lambda *arrays, width: None
    step(stream.ptr, dt=0.5)
    stream.synchronize()
    stream.begin_capture()
    for _ in range(2):
        step(stream.ptr, dt=0.5)
    graph = stream.end_capture()
    for _ in range(3):
        graph.launch(stream)
    stream.synchronize()
    for _ in range(7):
        core.drift(0.5)
    np.testing.assert_array_equal(step["now_u"].get(), core.levels.now.u)
    assert step["peak"] == core.peak


def test_awkward_names_stay_text(stepped, native, tmp_path):
    """The hosts above have compiled the Fortran and the headers that hold them."""
    examples, step = stepped.load("examples"), c_host.Step(stepped, "awkward")
    fields = {key: np.zeros(2) for key in examples.AWKWARD}
    native("awkward")({**fields, "owner": (owner := examples.State(None))}, 2.0)
    assert vars(owner)["not a name"] == 2.0
    stepped.shims().save_step("awkward", tmp_path / "state")
    step.load(tmp_path / "state")
    for key, each in fields.items():
        step[f"fields[{key!r}]"] = each[1:]
    step(end=3.0)
    assert [each.tolist() for each in fields.values()] == [[2.0, 3.0]] * len(fields)
