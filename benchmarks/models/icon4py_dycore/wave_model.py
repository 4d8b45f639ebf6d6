"""The baroclinic wave in icon4py's own driver, with programs that run on either backend."""

import contextlib
import logging
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gt4py.next as gtx
from icon4py.model.common import model_options
from icon4py.model.common.utils import device_utils

SET_UP = model_options.setup_program


class Program:
    """Stands where icon4py binds a program to its backend and to its constant arguments."""

    def __init__(self, model: "Model", **options) -> None:
        self.model, self.options = model, options
        self.name = options["program"].__name__
        self.prebuilt, self.jit = SET_UP(**options), {}

    def variant(self, keywords: dict) -> tuple:
        return tuple((name, keywords[name]) for name in self.options.get("variants") or ())

    def on(self, side: str, keywords: dict):
        return self.prebuilt if side == "gt-aot" else self.jit[self.variant(keywords)]

    def __call__(self, *arguments, **keywords) -> None:
        if self.model.log is not None:
            self.model.log.append(Call(self, arguments, keywords))
        self.on(self.model.side, keywords)(*arguments, **keywords)


@dataclass
class Call:
    program: Program
    arguments: tuple
    keywords: dict

    @property
    def kind(self) -> tuple:
        return self.program, self.program.variant(self.keywords)

    @property
    def arrays(self) -> list:
        constants = self.program.options.get("constant_args") or {}
        given = (*self.arguments, *self.keywords.values(), *constants.values())
        return list({id(x.ndarray): x.ndarray for x in given if hasattr(x, "ndarray")}.values())

    def run(self, side: str) -> None:
        self.program.on(side, self.keywords)(*self.arguments, **self.keywords)


class Model:
    """After two steps. Geometry and metrics always run prebuilt."""

    def __init__(
        self, target: str, splits: int, levels: int, limited_area: bool, folder: Path
    ) -> None:
        self.target, self.side, self.sides, self.log = target, "gt-aot", ["gt-aot"], None
        model_options.setup_program = lambda **options: Program(self, **options)
        import baroclinic_wave as wave  # only now, since icon4py's modules import that name

        self._backend_named = wave.backend_named
        self.backend = backend = wave.backend_named("prebuilt", target)
        ranks = wave.decomposition
        alone = ranks.get_process_properties(ranks.get_runtype(with_mpi=False))
        wave.globe.write(grid := folder / f"globe_{splits}.nc", splits, limited_area)
        settings = wave.experiment(folder, levels, steps=2)
        mesh = wave.driver_utils.create_grid_manager(grid, settings.vertical_grid, backend, alone)
        self._states, self._driver = wave.driver.run_driver(
            config=settings, grid_manager=mesh, process_props=alone, backend=backend
        )
        logging.disable(logging.WARNING)
        self.cells, self.levels = self._driver.grid.num_cells, levels
        self.log = self.calls = []
        self.step("gt-aot")
        self.log = None
        granules = self._driver.granules
        owners = (granules.solve_nonhydro, granules.solve_nonhydro.velocity_advection)
        self._programs = [
            (owner, name, each)
            for owner in (*owners, granules.diffusion)
            for name, each in vars(owner).items()
            if isinstance(each, Program)
        ]
        self._steps = {(type(owners[0]), "time_step"), (type(granules.diffusion), "run")}

    @contextlib.contextmanager
    def as_steps(self) -> Iterator[None]:
        """As `activate()` has it, which would also take GT4Py's JIT away."""
        from icon_prebuilt.aot._gt_aot import activate_steps

        written = {place: getattr(*place) for place in self._steps}
        activate_steps.install("icon_prebuilt")
        for owner, name, program in self._programs:
            setattr(owner, name, program.prebuilt)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*runs as written")
            yield
        for owner, name, program in self._programs:
            setattr(owner, name, program)
        for place, function in written.items():
            setattr(*place, function)

    def compile_jit(self) -> None:
        """Only the variants that a step calls."""
        start = time.perf_counter()
        for program, variant in dict.fromkeys(each.kind for each in self.calls):
            own = {
                "backend": self._backend_named("dace", self.target),
                "variants": {name: [value] for name, value in variant},
            }
            program.jit[variant] = SET_UP(**{**program.options, **own})
        gtx.wait_for_compilation()
        self.sides.append("JIT")
        print(f"the JIT took {time.perf_counter() - start:.0f} s", flush=True)

    def step(self, side: str) -> None:
        self.side, states = side, self._states
        self._driver._integrate_one_time_step(
            diffusion_diagnostic_state=states.diffusion_diagnostic,
            solve_nonhydro_diagnostic_state=states.solve_nonhydro_diagnostic,
            tracer_advection_diagnostic_state=states.tracer_advection_diagnostic,
            prognostic_states=states.prognostics,
            tracers=states.tracers,
            prep_adv=states.prep_advection_prognostic,
            tracer_prep_adv=states.prep_tracer_advection_prognostic,
        )

    def wait(self) -> None:
        device_utils.sync(self.backend)
