"""Draws each kernel's time as a multiple of the time to stream its bytes."""

from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.kernels.layouts import LAYOUTS

STYLES = {
    "DaCe": ("#999999", "x"),
    "auto_optimize": ("#d55e00", "s"),
    "Numba": ("#009e73", "^"),
    "gt-aot": ("#0072b2", "o"),
}


def draw(times: dict[tuple[str, str], dict[str, float]], title: str, path: Path) -> None:
    figure, panels = plt.subplots(
        1, 2, figsize=(9, 4.4), sharex=True, sharey=True, layout="constrained"
    )
    for panel, layout in zip(panels, LAYOUTS, strict=True):
        rows = {name: each for (own, name), each in times.items() if own == layout}
        for peer, (colour, marker) in STYLES.items():
            found = {
                name: each[peer] / each["stream"] for name, each in rows.items() if peer in each
            }
            if found:
                places = [list(rows).index(name) for name in found]
                panel.scatter(found.values(), places, c=colour, marker=marker, label=peer, zorder=3)
        panel.set_yticks(range(len(rows)), list(rows))
        panel.set(xscale="log", title=layout.replace("k_", "vertical "))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.axvline(1, color="black", linewidth=0.8)
        panel.grid(axis="y", color="#eeeeee")
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.supxlabel("time, as a multiple of streaming the same bytes (less is better)")
    figure.suptitle(title)
    figure.savefig(path, dpi=110)
