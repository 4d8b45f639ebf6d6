"""Activates a package as Python starts. It is installed as `startup/sitecustomize.py`, and
`python -m <package>.aot --run` puts that folder on PYTHONPATH.
"""

import importlib
import json
import os
import sys
from types import ModuleType

_FOLDER = os.path.dirname(__file__)  # noqa: PTH120

# A stand-in for the package, since importing that would import the model.
_runtime = ModuleType(f"_gt_aot_runtime_{len(sys.modules)}")
_runtime.__path__ = [os.path.dirname(_FOLDER)]  # noqa: PTH120
sys.modules[_runtime.__name__] = _runtime

if _wanted := json.loads(os.environ.get("GT_AOT_ACTIVATING", "{}")).get(_FOLDER):
    # `python -m` may have found the package in its own folder, which a script does not search.
    _root = _FOLDER.rpartition(f"/{_wanted[0].replace('.', '/')}/aot/")[0]
    sys.path += [_root] if _root and _root not in sys.path else []
    importlib.import_module(f"{_runtime.__name__}.active").add(*_wanted)
importlib.import_module(f"{_runtime.__name__}.hidden_site").run_after(__file__)
