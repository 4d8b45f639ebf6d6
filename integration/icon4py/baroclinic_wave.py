"""icon4py's own driver on the baroclinic wave: geometry, metrics, dynamical core and diffusion."""

import argparse
import datetime
import json
import tempfile
import time
from pathlib import Path

import globe
import numpy as np
from icon4py.model.atmosphere.diffusion.diffusion import DiffusionConfig
from icon4py.model.atmosphere.dycore.solve_nonhydro import NonHydrostaticConfig
from icon4py.model.common import initial_condition, model_backends, model_options, topography
from icon4py.model.common.decomposition import definitions as decomposition
from icon4py.model.common.grid.geometry_config import GeometryConfig
from icon4py.model.common.grid.vertical import VerticalGridConfig
from icon4py.model.common.initial_condition.analytical import jablonowski_williamson as air
from icon4py.model.common.interpolation.interpolation_factory import InterpolationConfig
from icon4py.model.common.metrics.metrics_factory import MetricsConfig
from icon4py.model.common.prescribed_tendencies import PrescribedTendenciesConfig
from icon4py.model.common.topography.analytical import jablonowski_williamson as ground
from icon4py.model.driver import config, driver, driver_utils
from run import add_shared_options, backend_named


def experiment(folder: Path, levels: int, steps: int) -> config.ExperimentConfig:
    start = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)
    step = datetime.timedelta(minutes=5)
    return config.ExperimentConfig(
        geometry=GeometryConfig(),
        metrics=MetricsConfig(),
        interpolation=InterpolationConfig(),
        vertical_grid=VerticalGridConfig(levels, rayleigh_damping_height=15000.0),
        topography=topography.TopographyConfig(ground.JablonowskiWilliamsonConfig()),
        initial_condition=initial_condition.InitialConditionConfig(
            air.JablonowskiWilliamsonConfig()
        ),
        prescribed_tendencies=PrescribedTendenciesConfig(data_path=None),
        nonhydrostatic=NonHydrostaticConfig(),
        diffusion=DiffusionConfig(),
        driver=config.DriverConfig.make_initial(
            experiment_name="wave",
            profiling_options=None,
            dtime=step,
            start_of_simulation=start,
            end_of_simulation=start + steps * step,
            output_path=folder / "output",
        ),
    )


def run_driver(backend, splits: int, levels: int, steps: int, limited_area: bool = False):
    """Gives the states and the driver."""
    alone = decomposition.get_process_properties(decomposition.get_runtype(with_mpi=False))
    with tempfile.TemporaryDirectory() as folder:
        globe.write(grid := Path(folder, "grid.nc"), splits, limited_area)
        settings = experiment(Path(folder), levels, steps)
        manager = driver_utils.create_grid_manager(
            grid, settings.vertical_grid, model_backends.get_allocator(backend), alone
        )
        return driver.run_driver(
            config=settings, grid_manager=manager, process_props=alone, backend=backend
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=3, help="20 × 4^SPLITS cells")
    parser.add_argument("--limited-area", action="store_true")
    add_shared_options(parser)
    chosen = parser.parse_args()

    backend = model_options.customize_backend(None, backend_named(chosen.backend, chosen.device))
    start = time.perf_counter()
    states, _ = run_driver(backend, chosen.splits, chosen.levels, chosen.steps, chosen.limited_area)
    print(json.dumps({"whole_run": time.perf_counter() - start}))
    if chosen.save:
        fields = vars(states.prognostics.current)
        np.savez(chosen.save, **{name: each.asnumpy() for name, each in fields.items()})


if __name__ == "__main__":
    main()
