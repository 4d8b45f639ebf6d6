import numpy as np
import pytest

from tests.support import stencils

SOURCE = stencils("""
    @dace.program
    def algebra(a: dace.float64[N, N], b: dace.float64[N, M], x: dace.float64[N]):
        return a @ b, a @ x, x @ x, np.linalg.cholesky(a), np.linalg.solve(a, b)
""")


@pytest.mark.full
def test_blas_and_lapack(new_model, target):
    model = new_model({"ops.py": SOURCE}, {"blas": "OpenBLAS"})
    model.build()
    rng = np.random.default_rng(0)
    root, b, x = rng.random((9, 9)), rng.random((9, 4)), rng.random(9)
    a = root @ root.T + np.eye(9)
    expected = (a @ b, a @ x, x @ x, np.linalg.cholesky(a), np.linalg.solve(a, b))
    for got, wanted in zip(target.call(model.shims("ops").algebra, a, b, x), expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-12, atol=1e-13)
