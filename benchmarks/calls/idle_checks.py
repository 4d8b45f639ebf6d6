"""What GT_AOT_CHECK and GT_AOT_PROFILE cost a call while they are switched off."""

import subprocess
import tempfile
from pathlib import Path

from gt_aot import emit


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch, "idle"), Path(__file__).with_suffix(".cpp")
        headers = (f"-I{emit.INCLUDE_DIR}", f"-I{emit.API_RUNTIME_SOURCE.parent}")
        sources = (source, emit.API_RUNTIME_SOURCE)
        subprocess.run(["c++", "-O2", *headers, *sources, "-ldl", "-o", program], check=True)
        subprocess.run(program, check=True, env={})


if __name__ == "__main__":
    main()
