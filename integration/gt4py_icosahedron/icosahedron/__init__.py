"""A tracer that is carried around the sphere, and mixes along and across its levels."""
