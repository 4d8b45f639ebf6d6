"""Ahead-of-time builds of DaCe and GT4Py stencils."""

__version__ = "0.1.0"
