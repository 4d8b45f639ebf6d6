"""Completes another backend's source distribution."""

from __future__ import annotations

import io
import tarfile
from pathlib import Path

from gt_aot.engine.project import recorded_files


def completed(sdist: Path, root: Path) -> Path:
    """With what `gt-aot record` wrote, and without any in-place build."""
    result = sdist.parent / "completed" / sdist.name
    result.parent.mkdir()
    top = sdist.name.removesuffix(".tar.gz")
    recorded = {f"{top}/{path.relative_to(root).as_posix()}": path for path in recorded_files(root)}
    with tarfile.open(sdist) as old, tarfile.open(result, "w:gz") as new:
        names = old.getnames()
        builds = tuple(
            {x.partition("/aot/_gt_aot/")[0] + "/aot/" for x in names if "/aot/_gt_aot/" in x}
        )
        for member in old:
            if not f"{member.name}/".startswith(builds) and member.name not in recorded:
                new.addfile(member, old.extractfile(member) if member.isfile() else None)
        for name, path in recorded.items():
            member, content = tarfile.TarInfo(name), path.read_bytes()
            member.size, member.mtime = len(content), old.getmembers()[0].mtime
            new.addfile(member, io.BytesIO(content))
    return result
