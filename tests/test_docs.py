"""The examples in the docs run, and their links lead somewhere."""

import re

import numpy as np
import pytest

from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
PAGES += sorted(REPOSITORY.glob("integration/*/README.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)


def test_the_readme_and_the_dace_page_build_and_run(new_model):
    stencil, call = blocks("README.md", "python")
    source = stencil + blocks("docs/dace.md", "python")[0]
    model = new_model({"dynamics.py": source}, package="mymodel")
    (model.root / "pyproject.toml").write_text(blocks("README.md", "toml")[0])
    model.build()
    more = "from mymodel.aot.dynamics import gradient; print(*gradient(np.eye(3, 1), dx=0.5).flat)"
    printed = model.python(call + more).stdout
    assert list(map(float, printed.split())) == list(np.diff([1.0, 0.0, 0.0]) / 0.5)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
