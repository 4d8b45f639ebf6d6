"""What C, C++ and Fortran hosts build against."""

from gt_aot.manifest import Model


def host_files(model: Model) -> dict[str, str]:
    """Headers, Fortran, CMake and pkg-config files, relative to a prefix or to `PRIVATE_DIR`."""
    return {}


def forwarding_files(model: Model) -> dict[str, str]:
    """A wheel's data files, relative to the root of the Python environment."""
    return {}
