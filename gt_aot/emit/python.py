"""The Python side of an installed model."""

from gt_aot.manifest import Model


def python_files(model: Model) -> dict[str, str]:
    """Shims, stubs, the Python runtime and the manifest, relative to `<package>/aot`."""
    raise NotImplementedError
