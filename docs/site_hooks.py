"""For MkDocs: the README is the site's first page, and each example's README is a page too."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parent.parent


def on_files(files: Any, config: Any) -> Any:
    pages = {"index.md": _text(ROOT / "README.md").replace("](docs/", "](")}
    for readme in ROOT.glob("integration/*/README.md"):
        # An example's own files are not in the site.
        text = re.sub(r"\[([^]]*)\]\((?!\.\./\.\./docs/|https:)[^)]*\)", r"\1", _text(readme))
        text = re.sub(r"^!.*\n", "", text, flags=re.MULTILINE)
        pages[f"example-{readme.parent.name}.md"] = text.replace("](../../docs/", "](")
    for name, text in pages.items():
        files.append(
            File.generated(config, name, content=text, inclusion=InclusionLevel.NOT_IN_NAV)
        )
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return re.sub(r"\]\((?:\.\./)?integration/(\w+)[^)]*\)", r"](example-\1.md)", markdown)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")
