"""A reference for `graupel_run` and `muphys_run`, which GT4Py can neither compile in an hour nor
run embedded. Their operators do run embedded.
"""

from unittest import mock

import gt4py.next as gtx
import numpy as np
from icon4py.model.atmosphere.subgrid_scale_physics.muphys.implementations import graupel, muphys
from icon4py.model.common.dimension import CellDim, KDim

PROGRAMS = {"graupel_run": (graupel.graupel, "q"), "muphys_run": (muphys._muphys, "q_in")}
"""Each one's operator, and what that calls the tracers."""


def run(name: str, /, *, q_in, q_out, t_out, pflx, pr, ps, pi, pg, pre, **inputs) -> None:
    operator, tracers = PROGRAMS[name]
    cells = (inputs.pop("horizontal_start"), inputs.pop("horizontal_end"))
    top, end = inputs.pop("vertical_start"), inputs.pop("vertical_end")
    domain = gtx.domain({CellDim: cells, KDim: (top, end)})
    results = [gtx.zeros(domain) for _ in range(7 + len(q_out))]
    out = (results[0], type(q_out)(*results[1:-6]), *results[-6:])
    inputs = {key: np.bool_(x) if isinstance(x, bool) else x for key, x in inputs.items()}  # for ~

    def where(*given):
        """GT4Py's makes plain tuples of named ones."""
        chosen = gtx.where(*given)
        is_named = isinstance(given[1], tuple) and type(given[1][0]) is type(q_in)
        return (type(q_in)(*chosen[0]), *chosen[1:]) if is_named else chosen

    with mock.patch.object(graupel, "where", where):
        operator(**inputs, **{tracers: q_in}, last_level=end - 1, out=out, offset_provider={})

    outputs, ground = (t_out, *q_out, pflx, pr, ps, pi, pg, pre), domain.slice_at[:, -1:]
    for number, (output, result) in enumerate(zip(outputs, results, strict=True)):
        part = ground if number >= len(outputs) - 5 else domain
        output[part] = result[part]
