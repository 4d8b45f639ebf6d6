"""The code of the docs, for tests to run."""

import re
import shutil
import sys
import textwrap
from pathlib import Path

from tests.support import REPOSITORY, run

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
PAGES += sorted(REPOSITORY.glob("integration/*/README.md"))


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", text, re.M | re.S)
    return [textwrap.dedent(each) for each in found]


def filled(text):
    """`@fortran.md:fortran:0@` stands for a block. `@…:head@` stands for its imports."""

    def code(marker):
        page, language, number, *is_head = marker[1].split(":")
        lines = blocks(page, language)[int(number)].splitlines(keepends=True)
        return "".join(x for x in lines if x.startswith(("#include", "use ")) == bool(is_head))

    return re.sub(r"@(\S+\.md:\S+)@", code, text)


def build_hosts(name, model, folder):
    """Builds the CMake project in hosts/<name> into `folder/build`."""
    shutil.copytree(Path(__file__).parent / "hosts" / name, folder, dirs_exist_ok=True)
    for path in folder.glob("*.*"):
        path.write_text(filled(path.read_text()))
    package = run(sys.executable, "-m", "mymodel.aot", "--cmakedir", cwd=model.root).stdout.strip()
    run("cmake", "-S", folder, "-B", folder / "build", "-GNinja", f"-Dmymodel_DIR={package}")
    run("cmake", "--build", folder / "build")
    return folder / "build"
