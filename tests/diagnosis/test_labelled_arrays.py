import numpy as np
import pandas as pd
import pytest
import xarray as xr


@pytest.fixture
def ops(model):
    return model.shims("ops")


def test_a_data_array_is_written_where_it_lies(ops):
    fields = xr.Dataset({name: (("y", "x"), np.full((3, 4), 2.0)) for name in ("a", "b", "out")})
    part = fields.isel(x=slice(0, 4, 1))
    ops.ratio(part.a, part.b.variable, part.out)
    assert fields.out.values[:, 0].tolist() == [2, 0.5, 2]


def test_a_series_and_a_frame_are_read(ops):
    np.testing.assert_array_equal(ops.root(pd.Series([4, 9], dtype="f")), [2, 3])
    frame, out = pd.DataFrame(np.full((3, 2), 4.0), copy=False), np.zeros((3, 2))
    ops.ratio(frame, np.ones((3, 2)), out)
    assert out[1].tolist() == [2, 2]


def test_a_write_that_would_go_to_a_copy_is_refused(ops):
    mixed = pd.DataFrame({"x": np.ones(3), "y": np.ones(3, "f")})
    with pytest.raises((TypeError, ValueError), match=r"argument 'out' .*read-only"):
        ops.ratio(np.ones((3, 2)), np.ones((3, 2)), mixed)
