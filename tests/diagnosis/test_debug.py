import numpy as np
import pytest

from tests.support import run


def test_an_index_from_an_array_is_checked(model, target, line_of):
    ops, a, out = model.shims("ops"), np.arange(4.0), np.zeros(2)
    target.call(ops.gather, a, np.array([3, 1]), out)
    assert out.tolist() == [3, 1]
    with pytest.raises(ValueError, match=r"gather: .* index 4 lies outside argument 'a'") as error:
        target.call(ops.gather, a, np.array([0, 4]), out)
    assert str(error.value).endswith(f"See watched/ops.py:{line_of('# gathers')}")


def test_what_was_never_written_is_nan(model, target):
    out = np.zeros(3)
    target.call(model.shims("ops").forgetful, np.ones(3), out)
    np.testing.assert_array_equal(out, [np.nan, 1, 1])


def test_debuggers_find_the_python_line_and_the_generated_source(model, line_of):
    library = model.prefix / "lib/libwatched_kernels_native.so"
    rows = [
        x.split()
        for x in run("readelf", "-W", "--debug-dump=decodedline", library).stdout.splitlines()
    ]
    lines = {row[1] for row in rows if row and row[0].endswith("ops.py")}
    assert str(line_of("# gathers")) in lines
    assert str(line_of("# divides")) not in lines
    kept = {path.name for path in model.prefix.glob("share/watched/sources/*.cpp")}
    assert len(kept) == 2
    assert kept <= {row[0] for row in rows if row}
