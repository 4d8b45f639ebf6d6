"""Splits the plane along J, and saves each rank's part of the step for hosts/ranks.f90."""

import sys

from transport.aot import save_step
from transport.model import Model

NI, NJ, NK = 12, 10, 5

ranks, whole = int(sys.argv[1]), Model((NI, NJ, NK))
rows = NJ // ranks
for rank in range(ranks):
    part = Model((NI, rows, NK))
    part.tracer[...] = whole.tracer[:, rank * rows : (rank + 1) * rows]
    save_step("advance", f"rank_{rank}.state", part)
