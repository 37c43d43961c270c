"""The density of R_eta over undamaged runs."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ....trainer.model.novelty import UndamagedDensity
from .style import CLASS_COLOURS, INK

_SHARES = (0.99, 0.9, 0.5)
_GRID_POINTS = 48


def draw_density(
    axes: Axes, undamaged: UndamagedDensity, ratios: ArrayLike = (), colour: str = INK, marker_size: float = 8
) -> None:
    """The regions that hold 50, 90 and 99 % of the reference runs, with rows of (R_x, R_y) marked on them."""
    margin = 3 * undamaged.bandwidths
    sides = np.linspace(undamaged.sources.min(axis=0) - margin, undamaged.sources.max(axis=0) + margin, _GRID_POINTS)
    grid = np.stack(np.meshgrid(*sides.T), axis=-1) @ np.linalg.inv(undamaged.unmixing).T + undamaged.mean
    density = undamaged.density(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    for share in _SHARES:
        level = np.quantile(undamaged.reference_densities, 1 - share)
        axes.contourf(
            grid[..., 0],
            grid[..., 1],
            density,
            [level, np.inf],
            colors=CLASS_COLOURS["no_damage"],
            alpha=0.22,
        )
    points = np.reshape(ratios, (-1, 2))
    axes.plot(*points.T, "o", color=colour, markersize=marker_size, markeredgecolor="white", markeredgewidth=0.5)
    axes.use_sticky_edges = False
    axes.margins(0.06)
    axes.set(xlabel=f"R_{undamaged.eta:g} along the deck (x)", ylabel=f"R_{undamaged.eta:g} across it (y)")
