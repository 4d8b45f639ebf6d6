"""The generated sources of the front library."""

from gt_aot.manifest import Model


def front_sources(model: Model) -> dict[str, str]:
    """Stable batches of stencils, the model's own unit, and the linker's list of exports."""
    raise NotImplementedError
