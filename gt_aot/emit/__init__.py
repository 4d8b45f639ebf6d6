"""From signatures to text: the C ABI, the Python shims, and what C, C++ and Fortran hosts need.

Each function is pure, and returns `{relative path: text}`. With `P` for `c_prefix(package)`, the
installed `<package>/aot/` holds (`*` is compiled, the rest is `python_files` and `host_files`):

    __init__.py  __main__.py  py.typed  <module>.py  <module>.pyi
    _gt_aot/                        PRIVATE_DIR
        *.py  manifest.json
      * checksums                   with_checksums()
      * _dispatcher<EXT_SUFFIX>
      * lib/libP_stencils.so        LIBRARY_DIR, api_library()
      * lib/libP_kernels_<level>.so kernel_library(), for each CPU level and for "cuda"
        lib/cmake/P/  lib/pkgconfig/P.pc  include/P/  include/gt_aot/  share/P/P.f90

`lib`, `include` and `share` are relocatable and can be copied to any prefix. A wheel also installs
`forwarding_files` as data files, so that CMake finds the model from the environment's root.

All sources need `INCLUDE_DIR`, C++17 or later, `-O2 -fPIC -fvisibility=hidden`, the baseline CPU,
no fast math and no definitions. None needs OpenMP, exceptions or the precompiled header.

- The API library is SHARED: `API_RUNTIME_SOURCE`, which is the same for every model, and the
  `.cpp` files of `api_sources`. It links `dl`, `m` and threads, with
  `--version-script=<EXPORTS_FILE of api_sources>`. It opens kernel libraries in its own folder.
- A model with steps adds `STEP_RUNTIME_SOURCES` and `steps.api_sources` to that library, which then
  needs exceptions, and `STEP_DEVICE_SOURCE` to its CUDA library.
- The dispatcher is a Python extension, `DISPATCHER_MODULE`, and the same for every model:
  `DISPATCHER_SOURCES`, with Python's headers (not NumPy's). It links `dl` alone.
- A kernel library is a MODULE that exports each `Kernel.entry`. Nothing links to it.
"""

from gt_aot.emit import steps
from gt_aot.emit.api import api_batches, api_sources
from gt_aot.emit.checksums import with_checksums
from gt_aot.emit.hosts import forwarding_files, host_files
from gt_aot.emit.layout import (
    API_RUNTIME_SOURCE,
    DISPATCHER_MODULE,
    DISPATCHER_SOURCES,
    EXPORTS_FILE,
    INCLUDE_DIR,
    LIBRARY_DIR,
    MANIFEST_FILE,
    PRIVATE_DIR,
    STEP_DEVICE_SOURCE,
    STEP_RUNTIME_SOURCES,
    api_library,
    kernel_library,
    library_file,
)
from gt_aot.emit.names import c_prefix
from gt_aot.emit.python import python_files, shim_name
from gt_aot.emit.rendering import load_templates

__all__ = [
    "API_RUNTIME_SOURCE",
    "DISPATCHER_MODULE",
    "DISPATCHER_SOURCES",
    "EXPORTS_FILE",
    "INCLUDE_DIR",
    "LIBRARY_DIR",
    "MANIFEST_FILE",
    "PRIVATE_DIR",
    "STEP_DEVICE_SOURCE",
    "STEP_RUNTIME_SOURCES",
    "api_batches",
    "api_library",
    "api_sources",
    "c_prefix",
    "forwarding_files",
    "host_files",
    "kernel_library",
    "library_file",
    "load_templates",
    "python_files",
    "shim_name",
    "steps",
    "with_checksums",
]
