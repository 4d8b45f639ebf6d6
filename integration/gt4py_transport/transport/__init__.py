"""A tracer that is carried over a periodic plane, and mixed within each column."""
