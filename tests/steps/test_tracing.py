"""What the tracer refuses, what it keeps small, and the trace's file."""

import re
import shutil
import sys
import textwrap
import time

import pytest

from gt_aot.errors import BuildError
from gt_aot.frontends.steps import linking, trace
from tests.support import Model, run

HEAD = """\
import collections, time
import numpy as np

class Model:
    def __init__(self):
        self.a, self.n, self.log, self.cache = np.ones((4, 4)), 3, [], {}
        self.flags, self.next = [True] * 64, self
    def step(self, dt):
"""
RUN = (sys.executable, "-c", "from few.core import Model; Model().step(0.5)")
STEPS = {"steps": {"go": {"function": "few.core:Model.step"}}}


def few(tmp_path, body):
    source = HEAD + textwrap.indent(textwrap.dedent(body), " " * 8)
    return Model(tmp_path, "few", {"core.py": source}, STEPS)


def traced(model):
    model.command("record", "--", *RUN)
    return trace.read(trace.file_of(model.root, "go"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("self.a *= 2", "it computes on `self.a` outside a stencil. Move that into a stencil"),
        ("self.a[self.a > 0] = 0", "it computes on `self.a` outside a stencil"),
        ("self.a[[0, 1]] = 0", "it picks elements by an array or a list"),
        ("self.a.sum(axis=0)", "it reduces along an axis"),
        ("print(dt)", "it calls `print`. .* list it in `host-calls`"),
        ("self.n = time.time()", "it calls `time.time`"),
        ("self.n = np.random.rand()", "it calls `"),
        ("self.log.append(dt)", "it changes the length of `self.log`"),
        ("self.cache[dt] = 1", "it adds a key to `self.cache`"),
        ("self.a = np.zeros(3)", "an array that the step allocates would outlast it"),
        (
            "while self.a.max() > 2: pass",
            "whether the `while` goes on has to be fixed, but depends",
        ),
        ("if self.a.max() > 2: print(1)", "it calls `print`"),
        ("Model.count = 1", "it assigns to `count` of"),
        ("for _ in range(10**12): break", "the step has more than 10,000 passes of a loop"),
    ],
)
def test_what_cannot_be_traced_fails_the_record(tmp_path, body, cause):
    done = few(tmp_path, body).command("record", "--", *RUN, check=False)
    place = re.escape(f"{tmp_path}/few/core.py:9")
    assert done.returncode == 1
    assert re.search(f"error: the step go cannot be traced: {place}: {cause}", done.stderr)
    assert not [*tmp_path.glob("gt-aot.*"), *tmp_path.glob(".gt-aot*")]


def test_a_refusal_ends_the_run_at_once(tmp_path):
    start, code = time.monotonic(), f"{RUN[2]}; import time; time.sleep(600)"
    done = few(tmp_path, "print(dt)").command("record", "--", *RUN[:2], code, check=False)
    assert done.returncode == 1 and time.monotonic() - start < 300


def test_size_grows_with_the_number_of_branches(tmp_path):
    body = """
        for flag in self.flags[:{}]:
            if flag:
                dt = dt * 2
                self.n, self.a = self.n + 1, self.a[::-1]
            elif dt > self.n:
                return dt
        self.a[0] = dt
    """
    sizes = [
        traced(few(tmp_path / str(count), body.format(count))).variant_texts[0].count("\n")
        for count in (16, 32, 64)
    ]
    assert sizes[2] - sizes[1] <= 2.1 * (sizes[1] - sizes[0])


def test_a_trace_holds_no_mesh_and_runs_merge(tmp_path):
    model = few(tmp_path, "for _ in range(self.n):\n    self.a[: self.a.shape[0] // 2] = dt")
    first = traced(model)
    other = "from few.core import *; m = Model(); m.a = np.ones((77, 5)); m.n = {}; m.step(9.5)"
    model.command("record", "--", *RUN[:2], other.format(3))
    assert trace.read(first.file).checksum == first.checksum
    model.command("record", "--", *RUN[:2], other.format(1))
    assert len(trace.read(first.file).variants) == 2
    many = "from few.core import *; m = Model()\nfor m.n in range(17): m.step(1.0)"
    assert "more than 16 sets" in model.command("record", "--", *RUN[:2], many, check=False).stderr
    assert len(trace.read(first.file).variants) == 2


def test_a_chain_of_objects_is_refused(tmp_path):
    with pytest.raises(BuildError, match="along a chain of objects"):
        linking.link("go", traced(few(tmp_path, "self.next = self.next.next")), {})


def test_a_trace_that_is_absent_stale_or_damaged(tmp_path):
    model = few(tmp_path, "self.a[0] = dt")
    assert "the step go has no trace" in model.build_error()
    file = traced(model).file
    good = file.read_text()

    file.write_bytes(b"\xef\xbb\xbf" + good.replace("\n", "\r\n").encode())
    assert len(trace.read(file).variants) == 1
    for text in ("", good[:-30], good.replace("dt", "dx"), f"<<<<<<< HEAD\n{good}"):
        file.write_text(text)
        assert re.search("go.trace is damaged: .*Record it again", model.build_error())
    file.write_text(good.replace("version(1)", "version(2)"))
    assert "has version 2, and this gt-aot reads up to 1" in model.build_error()

    file.write_text(good)
    model.configure({"steps": {"go": {**STEPS["steps"]["go"], "host-calls": ["time:time"]}}})
    assert "`host-calls` in [tool.gt-aot] have changed" in model.build_error()
    model.configure(STEPS)
    model.edit("core.py", "[0]", "[1]")
    assert re.search("is stale: .*core.py has changed. Record it again", model.build_error())
    assert not model.aot.exists()


def test_a_run_on_other_sources_says_to_record_again(stepped, tmp_path):
    root = shutil.copytree(stepped.root, tmp_path / "copy")
    with (root / "stepped/examples.py").open("a") as file:
        file.write("# edited\n")
    code = """
import stepped.aot
stepped.aot.activate({!r})
from stepped import examples
print(examples.calculate("+", 1, 2))
"""
    done = run(sys.executable, "-c", code.format("error"), cwd=root, check=False)
    assert re.search("RuntimeError: calculate: .*examples.py has changed .*Record", done.stderr)
    done = run(sys.executable, "-c", code.format("jit"), cwd=root)
    assert done.stdout == "3\n" and "runs as written" in done.stderr
