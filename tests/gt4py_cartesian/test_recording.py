"""`gt-aot record` notes the externals that a stencil factory makes at run time."""

import sys

PHYSICS = """
    import numpy as np
    from gt4py.cartesian.gtscript import *

    def relax(q: Field[np.float64]):
        from __externals__ import floor_at, i_end, rate

        with computation(PARALLEL), interval(...), horizontal(region[:i_end, :]):
            q = max(rate * q, floor_at)
"""

RUN = """
    import sys
    import numpy as np
    from gt4py.cartesian import gtscript
    from recorded.physics import relax

    def factory(externals):
        if "prebuilt" in sys.argv:
            from recorded.aot import gt4py_stencil
            return gt4py_stencil(relax, externals)
        return gtscript.stencil("numpy", relax, externals=externals, format_source=False)

    for rate, floor_at in [(2, -1), (2.0, np.float32(0.1)), (1e-5, True)][: int(sys.argv[1])]:
        q = np.arange(4.0).reshape(4, 1, 1)
        factory({"rate": rate, "floor_at": floor_at, "i_end": gtscript.I[-1] - 1, "unread": 1})(q)
        print(q.ravel().tolist())
"""


def test_a_recorded_run_finds_all_its_stencils_built(new_model):
    model = new_model({"physics.py": PHYSICS, "run.py": RUN}, {"exclude": ["*.run"]}, "recorded")
    command = ("record", "--", sys.executable, "-m", "recorded.run")
    model.command(*command, 1)
    expected = model.command(*command, 3).stdout
    record = (model.root / "gt-aot.recorded.toml").read_text()
    assert (
        '{ "floor_at" = "float32(0.10000000149011612)", "i_end" = "I[-1]-1", "rate" = 2.0 }'
        in record
    )
    assert "unread" not in record

    assert model.build()["stencils"] == 3
    code = "import sys; sys.argv += ['3', 'prebuilt']; import recorded.run"
    assert model.python(code).stdout == expected
    assert len(set(expected.splitlines())) == 3
