import json

import pytest

WORK = """
import time
a = xp.ones(200_000)
root(a[:8].astype("f"))
grow(a, 1)
float(a[0])
start = time.perf_counter()
for _ in range(3):
    grow(a, 30)
float(a[0])
print(time.perf_counter() - start)
"""


def test_the_table_is_sorted_by_time(script, target):
    title, _, *rows = script(WORK, GT_AOT_PROFILE="1").stderr.splitlines()
    assert title.startswith("gt-aot profile of watched: ")
    cells = [row.split() for row in rows]
    assert sorted((x[2], *x[5:]) for x in cells) == [
        ("1", target.name, "watched.ops.root"),
        ("4", target.name, "watched.ops.grow"),
    ]
    assert float(cells[0][0]) >= float(cells[1][0])


def test_each_rank_has_a_trace_whose_calls_lie_within_the_time_they_took(script, tmp_path):
    done = script(WORK, GT_AOT_PROFILE=tmp_path / "a trace.json", PMI_RANK="3")
    assert not done.stderr
    events = json.loads((tmp_path / "a trace.rank3.json").read_text())["traceEvents"]
    calls = [x for x in events if x["ph"] == "X"]
    assert [x["name"] for x in calls] == ["watched.ops.root", *["watched.ops.grow"] * 4]
    assert 0 < sum(x["dur"] for x in calls[2:]) <= 1e6 * float(done.stdout)
    totals = {x["args"]["stencil"]: x["args"] for x in events if x["name"] == "gt_aot_total"}
    assert totals["watched.ops.grow"]["bytes"] == 4 * 200_000 * 8


@pytest.mark.gpu
def test_a_gpu_call_is_timed_on_the_gpu_and_a_graph_is_left_alone(model, tmp_path):
    code = """
        import cupy, time
        from watched.aot.ops import grow
        a = cupy.ones(1 << 26)
        grow(a, 1)
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            grow(a, 1)
            stream.end_capture()
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        grow(a, 100)
        queued = time.perf_counter()
        cupy.cuda.Device().synchronize()
        print(queued - start, time.perf_counter() - start)
        grow(a, 1)  # still running at exit
    """
    done = model.python(code, {"GT_AOT_PROFILE": tmp_path / "trace.json"})
    queued, finished = map(float, done.stdout.split())
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    _, long, _ = (x["dur"] / 1e6 for x in events if x["ph"] == "X")
    assert queued < long <= finished


def test_two_packages_share_a_trace_and_a_child_adds_nothing(model, new_model, tmp_path):
    other = new_model(
        {"ops.py": (model.folder / "ops.py").read_text()}, {"stencils": ["twin.ops:root"]}, "twin"
    )
    other.build()
    code = """
        import numpy, os, sys, twin.aot.ops, watched.aot.ops
        for ops in twin.aot.ops, watched.aot.ops:
            ops.root(numpy.ones(2, "f"))
        os.wait() if os.fork() else sys.exit()
    """
    for _ in range(2):
        done = model.python(code, {"GT_AOT_PROFILE": tmp_path / "t.json", "PYTHONPATH": other.root})
    assert done.stderr.count("gt-aot profile of") == 2
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sorted(x["name"] for x in events if x["ph"] == "X") == [
        "twin.ops.root",
        "watched.ops.root",
    ]


@pytest.mark.parametrize(
    ("value", "cause"), [("yes", "must be 0, 1 or FILE.json"), ("no/t.json", "cannot be written")]
)
def test_a_value_that_cannot_be_used_fails_the_first_call(model, value, cause):
    code = "import numpy, watched.aot.ops as ops; ops.grow(numpy.ones(2), 1)"
    assert cause in model.python(code, {"GT_AOT_PROFILE": value}, check=False).stderr
