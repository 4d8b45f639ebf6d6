"""Makes the installed DaCe or GT4Py pass for another release, in a new process."""

import os

_SITE = """
import importlib
from gt_aot.runtime.python.after_import import after_import

library = importlib.import_module({library!r})
library.__version__ = {version!r}
after_import({module!r}, lambda: exec({change!r}, {{{library!r}: library}}))
"""


def pretending(folder, library, version, change="", after=None):
    """Variables for a process. The code in `change` runs once the module `after` is imported."""
    text = _SITE.format(library=library, version=version, change=change, module=after or library)
    (folder / "sitecustomize.py").write_text(text)
    return {"PYTHONPATH": os.pathsep.join(filter(None, (str(folder), os.getenv("PYTHONPATH"))))}
