import importlib
import sys
import types
from pathlib import Path

import pytest

from tests import targets
from tests.steps import random_steps
from tests.support import seeds

PACKAGE = "stepped"
EXCHANGE = f"{PACKAGE}.halo:Halo.exchange"
HOST_CALLS = {
    "advance": [EXCHANGE],
    "drift": [EXCHANGE],
    "adapt": [f"{PACKAGE}.halo:{x}" for x in ("Halo.start", "Request.wait", "over_all_ranks")],
    "meddled": [f"{PACKAGE}.halo:meddle"],
}


def steps():
    methods = ("advance", "adapt", "repeat", "prepare", "drift", "meddled")
    functions = {x: f"examples:Core.{x}" for x in methods}
    functions |= {x: f"examples:{x}" for x in ("moved", "calculate", "shuffle", "awkward")}
    functions |= {f"case{seed}": f"random_steps:Case{seed}.step" for seed in seeds("0:12")}
    return {
        name: {
            "function": f"{PACKAGE}.{function}",
            "host-calls": HOST_CALLS.get(name, [EXCHANGE] * name.startswith("case")),
        }
        for name, function in functions.items()
    }


@pytest.fixture(scope="session")
def stepped(new_model):
    """Recorded and built, as a user would. `log` is what the recording printed."""
    modules = {x.name: x.read_text() for x in (Path(__file__).parent / "model").glob("*.py")}
    modules["random_steps.py"] = random_steps.source(seeds("0:12"))
    own = {"stencils": [f"{PACKAGE}.stencils"], "steps": steps()}
    model = new_model(modules, targets.settings(**own), PACKAGE)
    run = (sys.executable, "-m", f"{PACKAGE}.recorded_run")
    model.log = model.command(
        "record", "--compile", "--", *run, env={"GT_AOT_TARGETS": "cpu"}
    ).stderr
    model.build()
    return model


@pytest.fixture(scope="session")
def native(stepped):
    """What `activate()` puts in a function's place, with no patch to this process's DaCe."""

    def find(name):
        stepped.shims()
        step = importlib.import_module(f"{PACKAGE}.aot._gt_aot.steps").step_named(name)
        return lambda *arguments, **keywords: step(arguments, keywords)

    return find


@pytest.fixture(scope="session")
def in_numpy():
    def scale(a, factor, offset):
        a[...] = a * float(factor) + float(offset)

    def blend(source, target, weight=0.5):
        target[...] = target + float(weight) * (source - target)

    def shift_rows(a, count, extra=None):
        a[:count] += 1
        a += 0 if extra is None else extra

    def doubled_and_first(a):
        return 2 * a, a[0, 0]

    stencils = (scale, blend, shift_rows, doubled_and_first)
    return types.SimpleNamespace(**{each.__name__: each for each in stencils})
