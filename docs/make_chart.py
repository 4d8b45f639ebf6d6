"""Draws the README's chart from the first table of docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent


def main() -> None:
    section = (DOCS / "performance.md").read_text(encoding="utf-8").split("\n## ")[1]
    rows = re.findall(r"^\| (.+?) \| (.+?) \| ([\d.]+) \|", section, re.MULTILINE)
    labels = [f"{measure}\nbeside {peer}".replace("`", "") for measure, peer, _ in rows]
    ratios = [float(row[2]) for row in rows]
    colours = ["#0072b2" if each >= 1 else "#d55e00" for each in ratios]
    figure, panel = plt.subplots(figsize=(8, 4), layout="constrained")
    bars = panel.barh(labels, [each - 1 for each in ratios], left=1, color=colours)
    panel.bar_label(bars, [f"{row[2]}×" for row in rows], padding=4, fontweight="bold")
    panel.axvline(1, color="black", linewidth=0.8)
    panel.set(xscale="log", xlim=(0.45, 22), xlabel="gt-aot's speed, as a multiple of its peer's")
    panel.set_xticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
    panel.minorticks_off()
    panel.invert_yaxis()
    panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "headline.png", dpi=100)


if __name__ == "__main__":
    main()
