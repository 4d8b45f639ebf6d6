"""Stencils to call with one array as an input and as an output."""

# ruff: noqa: F841
import numpy as np
from gt4py.cartesian.gtscript import (
    BACKWARD,
    FORWARD,
    PARALLEL,
    Field,
    I,
    J,
    computation,
    horizontal,
    interval,
    lazy_stencil,
    region,
)

Real = Field[np.float64]
stencil = lazy_stencil(backend="numpy", check_syntax=False, format_source=False)


@stencil
def corner(source: Real, target: Real):
    with computation(PARALLEL), interval(...), horizontal(region[I[0], J[0]]):
        target = source[1, 0, 0]


@stencil
def declared_output(source: Real, target: Real):
    with computation(PARALLEL), interval(...):
        target = target
        with horizontal(region[I[0], J[0]]):
            target = source[1, 0, 0]


@stencil
def both_edges(source: Real, target: Real):
    with computation(PARALLEL), interval(...):
        with horizontal(region[I[0], :]):
            target = source[1, 0, 0]
        with horizontal(region[I[-1], :]):
            target = source[-1, 0, 0]


@stencil
def tridiagonal(source: Real, target: Real):
    with computation(FORWARD):
        with interval(0, 1):
            scale = 0.25
            partial = source
        with interval(1, None):
            scale = 1.0 / (4.0 - scale[0, 0, -1])
            partial = (source - partial[0, 0, -1]) * scale
    with computation(BACKWARD):
        with interval(-1, None):
            target = partial
        with interval(0, -1):
            target = partial - scale * target[0, 0, 1]


@stencil
def through_a_temporary(source: Real, target: Real):
    with computation(PARALLEL), interval(...):
        mean = 0.5 * (source[1, 0, 0] + source[-1, 0, 0])
        target = mean


@stencil
def smooth(source: Real, target: Real):
    with computation(PARALLEL), interval(...):
        target = 0.5 * (source[1, 0, 0] + source[-1, 0, 0])
