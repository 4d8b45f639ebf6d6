import numpy as np

from . import examples, random_steps, stencils

core, tracer = examples.Core(stencils), np.ones((6, 5))
for _ in range(2):
    core.advance(tracer, 1)
    core.adapt(1e9)
    core.prepare(False)
core.repeat(2)
core.repeat(3)
core.drift(0.5)
core.meddled()
examples.moved(examples.State(tracer), examples.State(tracer))
examples.calculate("+", 1.0, 2.0)
examples.shuffle(np.ones((6, 6)), np.ones((6, 6)), 0, 2, 1)
fields = {key: np.ones(2) for key in examples.AWKWARD}
examples.awkward({**fields, "owner": examples.State(None)}, 1.0)
for kind in random_steps.CASES:
    kind(stencils, np, np.random.default_rng(0), (4, 3)).step(np.ones((4, 3)), 0.5, 2, True)
