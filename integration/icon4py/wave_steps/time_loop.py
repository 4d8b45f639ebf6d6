"""Saves the inputs of both steps for a host, and then runs the time loop that the hosts have.

    python time_loop.py FOLDER [--activate] [--device cuda]

The loop spins the divergence damping down, and changes the time step and the number of substeps.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from icon_prebuilt import aot

STEPS = 10
PROGNOSTICS = ("vn", "w", "rho", "exner", "theta_v")


def schedule(step: int) -> tuple[float, int, float]:
    """The time step, the number of substeps and the second-order damping."""
    return (240.0, 5, 0.032 / (step + 1) ** 2) if step < 6 else (180.0, 3, 0.0)


def substep_arguments(states, step: int, substep: int) -> dict:
    dtime, substeps, damping = schedule(step)
    return {
        "diagnostic_state_nh": states.solve_nonhydro_diagnostic,
        "prognostic_states": states.prognostics,
        "prep_adv": states.prep_advection_prognostic,
        "second_order_divdamp_factor": damping,
        "dtime": dtime / substeps,
        "ndyn_substeps_var": substeps,
        "at_initial_timestep": step == 0,
        "lprep_adv": True,
        "at_first_substep": substep == 0,
        "at_last_substep": substep == substeps - 1,
    }


def advance(states, core, diffusion, step: int) -> None:
    dtime, substeps, _ = schedule(step)
    diagnostics = states.solve_nonhydro_diagnostic
    if step == 0:
        diffusion.run(states.diffusion_diagnostic, states.prognostics.current, dtime, True)
    for substep in range(substeps):
        if step > 0 or substep > 0:
            diagnostics.vertical_wind_advective_tendency.swap()
        if substep > 0:
            diagnostics.normal_wind_advective_tendency.swap()
        core.time_step(**substep_arguments(states, step, substep))
        states.prognostics.swap()
    diffusion.run(states.diffusion_diagnostic, states.prognostics.current, dtime)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--activate", action="store_true", help="run the steps as native calls")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--splits", type=int, default=3, help="20 × 4^SPLITS cells")
    parser.add_argument("--levels", type=int, default=20)
    chosen = parser.parse_args()

    if chosen.activate:
        aot.activate()
        warnings.filterwarnings("error", ".*runs as written")
    import baroclinic_wave

    backend = aot.gt4py_backend(chosen.device)
    states, driver = baroclinic_wave.run_driver(backend, chosen.splits, chosen.levels, steps=1)
    core, diffusion = driver.granules.solve_nonhydro, driver.granules.diffusion

    chosen.folder.mkdir(parents=True, exist_ok=True)
    aot.save_step("dycore", chosen.folder / "dycore.state", core, **substep_arguments(states, 0, 0))
    given = (states.diffusion_diagnostic, states.prognostics.current)
    aot.save_step("diffusion", chosen.folder / "diffusion.state", diffusion, *given)

    for step in range(STEPS):
        advance(states, core, diffusion, step)
    fields = (getattr(states.prognostics.current, name).asnumpy() for name in PROGNOSTICS)
    cfl = float(states.solve_nonhydro_diagnostic.max_vertical_cfl)
    np.hstack([*(each.ravel("F") for each in fields), cfl]).tofile(chosen.folder / "python.bin")


if __name__ == "__main__":
    main()
