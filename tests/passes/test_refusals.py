"""A pass leaves alone what it may not change, or would gain nothing from, and says why."""

import pytest

from tests.passes.running import run_pass

ARRAYS = """\
a: argument(float64[N])
b: argument(float64[N])
c: argument(float64[K, N])
"""

# Each has the pass, the IR, a part of the reason, and the line that the reason is about.
CASES = {
    "a branch that a compiler unswitches": (
        "distribute_loops",
        """
for i in parallel(N):
    if K > 3:
        a[i] = 1.0
""",
        "moves its branches out by itself",
        1,
    ),
    "a strip whose points may fail": (
        "distribute_loops",
        """
for i in parallel(N):
    if i > K:
        a[checked(i * i)] = 1.0
""",
        "more than assignments and branches",
        1,
    ),
    "a load behind a check": (
        "hoist_loads",
        """
for i in parallel(N):
    for j in range(K):
        c[j, i] = a[checked(j * j)] + b[i]
""",
        "may end before it comes to a load",
        2,
    ),
    "a recurrence": (
        "parallelise_loops",
        """
for i in range(N - 1):
    a[i + 1] = a[i]
""",
        "its iterations may meet in `a`",
        1,
    ),
    "a read of the first loop's neighbour": (
        "fuse_loops",
        """
for i in parallel(N - 1):
    a[i] = 1.0
for i in parallel(N - 1):
    b[i] = a[i + 1]
""",
        "other iterations of the loop before it, in `a`",
        3,
    ),
    "a statement that needs one loop and feeds the other": (
        "fuse_loops",
        """
for i in parallel(N):
    a[i] = 1.0
c[0, 0] = a[0]
for i in parallel(N):
    b[i] = c[0, 0]
""",
        "a statement must run between",
        4,
    ),
    "a source that is overwritten": (
        "inline_producers",
        """
old: float64[N]
for i in parallel(N):
    old[i] = a[i]
for i in parallel(N):
    a[i] = old[N - i - 1]
""",
        "`old` is not inlined: it, or what it is made from, is overwritten",
        2,
    ),
    "a costly producer": (
        "inline_producers",
        """
power: float64[N]
for i in parallel(N):
    power[i] = exp(a[i])
for i in parallel(N - 1):
    b[i] = power[i + 1] - power[i]
""",
        "costs less than to recompute",
        2,
    ),
    "a temporary that iterations share": (
        "contract_arrays",
        """
partial: float64[N + 1]
for i in range(N):
    partial[i + 1] = partial[i] + a[i]
""",
        "`partial` carries values between iterations",
        2,
    ),
    "a running total": (
        "privatise_temporaries",
        """
total: float64
for i in range(N):
    total = total + a[i]
    b[i] = total
""",
        "`total` may carry a value from one iteration to the next",
        2,
    ),
    "levels that mix columns": (
        "sink_serial_loops",
        """
for i in range(K - 1):
    for j in parallel(N - 1):
        c[i + 1, j] = c[i, j + 1]
""",
        "other columns of `c`",
        1,
    ),
    "rows that add to each other's elements": (
        "interchange_loops",
        """
for i in reduction(K):
    for j in parallel(N - K):
        combine(a[i + j], '+', c[i, j])
""",
        "its iterations would race",
        1,
    ),
    "a store that only one side makes": (
        "if_convert",
        """
for i in parallel(N):
    if a[i] > 0.0:
        b[i] = 1.0
""",
        "only one side writes `b`",
        3,
    ),
    "a scatter": (
        "privatise_reductions",
        """
for i in reduction(N):
    combine(a[int64(b[i])], '+', 1.0)
""",
        "more than one element of `a`",
        1,
    ),
    "an index that is not affine": (
        "hoist_bounds_checks",
        """
for i in range(K):
    a[checked(i * i)] = 0.0
""",
        "no checked index is a linear function",
        1,
    ),
    "a step that reads another plane": (
        "double_buffer",
        """
for i in range(steps):
    new: float64[N]
    for j in parallel(N):
        new[j] = c[0, j] + c[1, j]
    for j in parallel(N):
        c[0, j] = new[j]
""",
        "reads other planes of `c`",
        1,
    ),
    "columns of different depths": (
        "block_columns",
        """
for i in parallel(N):
    for j in range(i):
        c[j + 1, i] = c[j, i]
""",
        "differ from column to column",
        1,
    ),
    "a nest with no reuse": (
        "tile_loops",
        """
for i in parallel(K):
    for j in parallel(N):
        c[i, j] = 0.0
""",
        "uses no element twice",
        1,
    ),
}


@pytest.mark.parametrize(("name", "text", "reason", "line"), CASES.values(), ids=CASES)
def test_a_pass_declines_with_its_reason(name, text, reason, line):
    step = run_pass(name, ARRAYS + text.lstrip())
    assert step.result is None
    (remark,) = step.remarks
    assert reason in remark.reason
    assert remark.line == ARRAYS.count("\n") + line


def test_only_the_gpu_needs_inner_loops_alike_to_fuse():
    text = """
        a: argument(float64[K, N])
        b: argument(float64[K, M])
        for i in parallel(K):
            for j in parallel(N):
                a[i, j] = 0.0
        for i in parallel(K):
            for j in parallel(M):
                b[i, j] = 0.0
    """
    assert len(run_pass("fuse_loops", text, "cpu").result.body) == 1
    on_gpu = run_pass("fuse_loops", text, "cuda")
    assert on_gpu.result is None
    assert "would lose threads" in on_gpu.remarks[0].reason


def test_a_store_stays_behind_a_read_of_its_array():
    text = """
for i in parallel(N):
    t: float64
    if i < K:
        t = b[i]
    else:
        t = 0.0
    b[i] = a[i]
    if i < K:
        a[i] = t
"""
    assert run_pass("advance_stores", ARRAYS + text.lstrip()).result is None
