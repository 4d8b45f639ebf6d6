import pytest

from tests.support import run

ARRAYS = "a, b, out = xp.ones((4, 3)), xp.ones((4, 3)), xp.full((4, 3), np.nan)\n"


def failure(script, code):
    return script(code, check=False, GT_AOT_CHECK="nan").stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("b[2, 1] = 0", "+infinity at index (2, 1)"),
        ("a[1:, 2] = b[1:, 2] = 0", "NaN at index (1, 2), the first of 2 such values"),
        (
            "b[2, 0] = np.nan",
            "NaN at index (2, 0). Before the call, argument 'b' held NaN at index (2, 0)",
        ),
    ],
)
def test_it_names_the_stencil_the_output_the_index_and_the_line(script, line_of, change, found):
    message = failure(script, f"{ARRAYS}{change}\nratio(a, b, out)")
    assert message.startswith(f"ValueError: watched.ops.ratio: argument 'out' was given {found}")
    assert message.endswith(f"See watched/ops.py:{line_of('# divides')}")


def test_a_halo_and_padding_are_neither_reported_nor_changed(script):
    code = """
        a, b, whole = (xp.full((4, 6), -np.nan) for _ in range(3))
        a[1:-1] = b[1:-1] = 2
        whole[0, 0] = np.inf
        expected = whole.copy()
        expected[1:-1, :3] = 0.5
        ratio(a[:, :3], b[:, :3], whole[:, :3])
        assert whole.tobytes() == expected.tobytes()
    """
    script(code, GT_AOT_CHECK="nan,tables")


def test_a_result_in_single_precision(script):
    message = failure(script, "root(xp.array([1, -1], 'f'))")
    assert "root: result " in message
    assert "NaN at index (1,). See watched/ops.py:" in message


def test_with_debug_it_finds_a_temporary_that_was_never_written(script):
    assert "'out' was given NaN at index (0,)" in failure(
        script, "forgetful(xp.ones(3), xp.ones(3))"
    )


def test_fortran_gets_the_index_in_its_own_order(model, tmp_path):
    (tmp_path / "host.f90").write_text(
        "use watched_ops\nreal(8) :: a(3, 4) = 1, b(3, 4) = 1, out(3, 4) = 0\n"
        "b(1, 3) = 0\ncall ratio(a, b, out)\nend"
    )
    module, library = model.prefix / "share/watched/watched.f90", model.prefix / "lib"
    link = (f"-L{library}", "-lwatched_stencils", f"-Wl,-rpath,{library}")
    run("gfortran", module, "host.f90", *link, cwd=tmp_path)
    run(tmp_path / "a.out")
    done = run(tmp_path / "a.out", env={"GT_AOT_CHECK": "nan"}, check=False)
    assert "'out' was given +infinity at index (1, 3)" in done.stderr
