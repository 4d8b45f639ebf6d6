"""Starts the recorder as Python starts. `gt-aot record` puts this folder on PYTHONPATH."""

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType

_runtime = sys.modules["_gt_aot_runtime"] = ModuleType("_gt_aot_runtime")
_runtime.__path__ = [str(Path(__file__).parents[2])]

if "GT_AOT_RECORDING" in os.environ:
    importlib.import_module("_gt_aot_runtime.recorder.watching").start()
importlib.import_module("_gt_aot_runtime.python.hidden_site").run_after(__file__)
