import numpy as np
from matplotlib.figure import Figure

from shallow_water.reference import Fields, vorticity


def draw(fields: Fields, dx: float, file: str) -> None:
    spin = vorticity(fields["u"], fields["v"], dx)
    limit = abs(spin).max()
    panels = (
        ("Vorticity", spin, "RdBu_r", (-limit, limit)),
        ("Vapour in the column", fields["vapour"].sum(axis=0), "YlGnBu", None),
        ("Rain so far", fields["rain"], "Blues", None),
    )
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (title, values, colours, limits) in zip(figure.subplots(1, 3), panels, strict=True):
        centred = np.roll(values, len(values) // 4, axis=0)  # keeps both jets off the edges
        axes.imshow(centred, origin="lower", cmap=colours, clim=limits, interpolation="bilinear")
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(file, dpi=100)
