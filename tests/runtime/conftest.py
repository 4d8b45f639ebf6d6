import importlib
import os
import subprocess
import sys
import textwrap

import pytest

from tests.runtime import handmade


@pytest.fixture(scope="session")
def ops(handmade_root):
    sys.path.insert(0, str(handmade_root))
    yield importlib.import_module("hand.aot.ops")
    sys.path.remove(str(handmade_root))


@pytest.fixture
def python(handmade_root):
    """Runs code in a new process beside the handmade model."""

    def run(code, root=handmade_root, **environment):
        preamble = "import numpy as np\nfrom hand.aot import ops\n"
        return subprocess.run(
            [sys.executable, "-c", preamble + textwrap.dedent(code)],
            cwd=root,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture(scope="session")
def handmade_root(tmp_path_factory):
    return handmade.shared_root(tmp_path_factory)
