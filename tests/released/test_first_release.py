"""Builds with the first release itself, which git's history holds, and then with this one."""

import shutil
import sys

import pytest

from gt_aot import manifest, settings
from tests.support import REPOSITORY, run

pytestmark = pytest.mark.full

FIRST_RELEASE = "1b2500b"
DRIVERS = ("driver_cpp", "driver_fortran")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    root = tmp_path_factory.mktemp("release")
    run("git", "archive", "-o", root / "all.tar", FIRST_RELEASE, cwd=REPOSITORY)
    run("tar", "xf", "all.tar", cwd=root)
    return root


def test_its_hosts_run_on_our_libraries_and_its_manifest_opens(release, tmp_path):
    example, prefix = release / "integration/shallow_water", tmp_path / "prefix"
    build = (sys.executable, "-m", "gt_aot", "build", example, "--prefix", prefix)

    def results():
        for driver in DRIVERS:
            run(tmp_path / driver, 24, 5, 60, tmp_path / "end")
            yield (tmp_path / "end").read_bytes()

    assert (
        str(release)
        in run(sys.executable, "-c", "import gt_aot; print(gt_aot)", cwd=release).stdout
    )
    run(*build, cwd=release)
    run("cmake", "-S", example / "hosts", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    expected = list(results())
    run(*build[:-2], cwd=release)
    (stored,) = example.rglob("manifest.json")
    before = manifest.loads(stored.read_text())

    shutil.rmtree(prefix)
    run(*build, cwd=REPOSITORY, env={"GT_AOT_MATH": "system"})
    assert list(results()) == expected
    run(*build[:-2], cwd=REPOSITORY, env={"GT_AOT_MATH": "system"})
    after = manifest.loads(stored.read_text())
    assert [x.signature.name for x in before.stencils] == [x.signature.name for x in after.stencils]


def test_its_records_open(release):
    records = sorted(release.glob("integration/icon4py/*.recorded.toml"))
    assert len(records) == 2
    for record in records:
        stencils = settings.read_recorded(record)["stencils"]
        assert stencils and all(f'"{name}"' in record.read_text() for name in stencils)
