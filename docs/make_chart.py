"""Draws the README's chart from the first table of docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent


def main() -> None:
    section = (DOCS / "performance.md").read_text(encoding="utf-8").split("\n## ")[1]
    rows = re.findall(r"^\| (.+?) \| (.+?) \| ([\d.]+) \|", section, re.MULTILINE)
    labels = [f"{measure}\nbeside {peer}".replace("`", "") for measure, peer, _ in rows]
    figure, panel = plt.subplots(figsize=(8, 3.6), layout="constrained")
    bars = panel.barh(labels, [float(row[2]) - 1 for row in rows], left=1, color="#0072b2")
    panel.bar_label(bars, [f"{row[2]}×" for row in rows], padding=4, fontweight="bold")
    panel.set(xscale="log", xlim=(1, 1000), xlabel="gt-aot's speed, as a multiple of its peer's")
    panel.xaxis.set_major_formatter("{x:g}")
    panel.invert_yaxis()
    panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "headline.png", dpi=100)


if __name__ == "__main__":
    main()
