from pathlib import Path

import numpy as np

from tests.support import run


def test_c_and_cpp_give_the_domain_as_sizes_and_the_origin_as_first_indices(
    model, sources, tmp_path
):
    library, source = model.prefix / "lib", Path(__file__).parent / "programs/smooth.cpp"
    linking = (f"-L{library}", f"-Wl,-rpath,{library}", "-lcartesian_stencils")
    run("c++", "-std=c++17", f"-I{model.prefix}/include", source, *linking, "-o", tmp_path / "host")
    *sums, refusal = run(tmp_path / "host").stdout.splitlines()

    q, out = np.arange(72.0).reshape(6, 6, 2) ** 2, np.zeros((4, 3, 2))
    for rate, printed in zip((0.25, 0.5), sums, strict=True):
        sources.smooth(q, out, rate=rate, origin={"q": (2, 1, 0), "out": (0, 0, 0)})
        assert float(printed) == out.sum()
    assert "'q' has shape (6, 6, 2) and origin (-2, -1, 0)" in refusal
    assert "nj = 4" in refusal
