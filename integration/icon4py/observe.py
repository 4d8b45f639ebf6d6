"""Runs `icon4py-driver` with the options that follow, and saves the state that it ends in."""

import argparse
import functools

import embedded_muphys
import numpy as np
from icon4py.model.common import dimension, initial_condition, model_backends, model_options
from icon4py.model.common.decomposition.definitions import DecompositionInfo
from icon4py.model.driver import driver, main

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("name", help="each rank writes its own points to NAME_<rank>.npz")
parser.add_argument("--cloud", type=float, default=0.0, help="start with this much qc everywhere")
parser.add_argument("--quick-jit", action="store_true", help="compile in minutes, and run slowly")
chosen, options = parser.parse_known_args()

create, run_driver = initial_condition.create, driver.run_driver
customize_backend, setup_program = model_options.customize_backend, model_options.setup_program


def with_cloud(**given) -> None:
    create(**given)
    given["tracer_state_now"].qc.ndarray[...] = chosen.cloud


def saving(*, grid_manager, process_props, **given) -> None:
    states, _ = run_driver(grid_manager=grid_manager, process_props=process_props, **given)
    fields = {**vars(states.prognostics.current), **dict(states.tracers.current.active_fields())}
    parts, saved = grid_manager.decomposition_info, {}
    for name, field in fields.items():
        along = dimension.EdgeDim if name == "vn" else dimension.CellDim
        saved[name] = field.asnumpy()[parts.owner_mask(along)]
        saved[f"{name}_rows"] = parts.global_index(along, DecompositionInfo.EntryType.OWNED)
    np.savez(f"{chosen.name}_{process_props.rank}", **saved)


def plain_dace(program, backend):
    if program and ".muphys." in program.definition.__module__:
        return None
    return customize_backend(
        program, {**model_backends.BACKENDS["dace_cpu"], "auto_optimize": False}
    )


def with_embedded_muphys(*, program, **given):
    if program.__name__ not in embedded_muphys.PROGRAMS:
        return setup_program(program=program, **given)
    bound = given["constant_args"] | given["horizontal_sizes"] | given["vertical_sizes"]
    return functools.partial(embedded_muphys.run, program.__name__, **bound)


initial_condition.create, driver.run_driver = with_cloud, saving
if chosen.quick_jit:
    model_options.customize_backend, model_options.setup_program = plain_dace, with_embedded_muphys
if __name__ == "__main__":  # GT4Py's workers import this file too
    main.app(options)
