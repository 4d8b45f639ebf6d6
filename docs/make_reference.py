"""Writes the table of keys in settings.md, and the JSON schema, from `gt_aot.settings.Settings`.

With --check it writes nothing, and fails if either is out of date.
"""

import json
import sys
from pathlib import Path

from gt_aot import forms, settings

DOCS = Path(__file__).parent
START, END = "<!-- keys: written by make_reference.py -->\n", "<!-- end of keys -->\n"


def table() -> str:
    rows = ["| key | meaning | default | variable |", "|---|---|---|---|"]
    for key in settings.KEYS:
        facts = key.metadata
        variable = f"`{settings.variable_for(key.name)}`" if facts["form"].from_text else ""
        name = forms.spelling(key.name)
        rows.append(f"| `{name}` | {facts['meaning']} | {facts['default']} | {variable} |")
    return "\n".join(rows) + "\n"


def schema() -> str:
    properties = {
        forms.spelling(key.name): {
            "description": f"{key.metadata['meaning']} Default: {key.metadata['default']}.",
            **key.metadata["form"].schema,
        }
        for key in settings.KEYS
    }
    document = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "The [tool.gt-aot] table of pyproject.toml",
        "type": "object",
        "additionalProperties": False,
        "properties": properties,
    }
    return json.dumps(document, indent=2) + "\n"


def main() -> None:
    before, _, rest = (DOCS / "settings.md").read_text(encoding="utf-8").partition(START)
    wanted = {
        DOCS / "settings.md": before + START + table() + END + rest.partition(END)[2],
        DOCS / "gt-aot.schema.json": schema(),
    }
    for path, text in wanted.items():
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path} is out of date. Run: python {__file__}")


if __name__ == "__main__":
    main()
