"""Charts of how a model was tuned, and how well it does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike, NDArray

from ....firmware.pwnode.event import NO_DAMAGE, VERDICTS
from ....trainer.datasets.runs import CLASS_NAMES, Thresholds
from ....trainer.evaluation import Evaluation
from .style import BLUE, CLASS_COLOURS, CLASS_LABELS, INK, MUTED, RULE, legend_above, plain_log_ticks

_FEWEST_IN_A_BIN = 5
_MOST_POINTS = 600


def missed_damage(evaluation: Evaluation) -> NDArray[np.bool_]:
    """The damaged and collapsed runs that were called no_damage."""
    return (evaluation.labels > 0) & (evaluation.verdicts == NO_DAMAGE)


def draw_confusion(axes: Axes, confusion: ArrayLike, class_names: Sequence[str]) -> None:
    """Rows are the truth, mildest first, and columns the verdict. One more column is cannot_assess.

    Right answers are blue, and answers milder than the truth red.
    """
    counts = np.asarray(confusion)
    rows, columns = counts.shape
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    for (row, column), count in np.ndenumerate(counts):
        share = shares[row, column]
        colour = BLUE if row == column else CLASS_COLOURS["collapse"] if column < row else MUTED
        fill = to_rgba(colour, 0.12 + 0.88 * share) if count else to_rgba(MUTED, 0.04)
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=fill, edgecolor="white", lw=2))
        text, ink = (f"{count}\n{share:.1%}", INK) if count else ("0", MUTED)
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.65 else ink)
    names = [name.replace(" ", "\n", 1) for name in (*class_names, CLASS_LABELS["cannot_assess"])]
    axes.set_xticks(range(columns), names[:columns])
    axes.set_yticks(range(rows), names[:rows])
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), xlabel="Verdict", ylabel="Truth")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw_tuning(axes: Axes, tuning_record: dict[str, Any], label: str = "", colour: str = BLUE) -> None:
    """Each trial's cross-validated error, and the best so far, from one entry of `model.card["tuning"]`."""
    errors = 100 * np.array([trial["cv_loss"] for trial in tuning_record["trials"]])
    trials = np.arange(1, len(errors) + 1)
    axes.plot(trials, errors, ".", color=colour, alpha=0.45)
    axes.step(trials, np.minimum.accumulate(errors), where="post", color=colour, label=label)
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    axes.set(xlabel="Trial", ylabel="Cross-validated error (%)", ylim=(0, 100))
    axes.set_yticks(ticks := [0, 1, 2, 5, 10, 20, 50, 100], map(str, ticks))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(True, axis="y")


def draw_accuracy_by_intensity(axes: Axes, evaluation: Evaluation) -> None:
    """The share of right verdicts in bins of peak ground velocity, with one standard error."""
    pgv_m_s = np.maximum(evaluation.pgv_m_s, 1e-4)
    edges = np.unique(np.quantile(pgv_m_s, np.linspace(0, 1, 11)[1:-1]).round(3))
    bins = np.digitize(pgv_m_s.round(3), edges)
    right = evaluation.verdicts == evaluation.labels
    _draw_shares(axes, pgv_m_s, right, bins, BLUE, "Right verdicts")
    _draw_shares(axes, pgv_m_s, evaluation.labels > 0, bins, MUTED, "Runs with damage", ":")
    lowest, highest = pgv_m_s.min() / 2, pgv_m_s.max() * 2
    axes.set_xlim(lowest, highest)
    axes.set(xscale="log", xlabel="Peak ground velocity (m/s)")
    plain_log_ticks(axes.xaxis, (1,) if highest > 300 * lowest else (1, 2, 5))
    legend_above(axes, 2)


def draw_verdicts_by_drift(axes: Axes, evaluation: Evaluation, thresholds: Thresholds) -> None:
    """The share of each verdict in bins of true drift, which meet at the thresholds."""
    damage, collapse = thresholds.damage, thresholds.collapse
    between = np.geomspace(damage, collapse, 9)
    edges = np.concatenate([damage * 2 ** (np.arange(-4, 0) / 4), between, collapse * 2 ** (np.arange(1, 4) / 4)])
    counts = np.array(
        [np.histogram(evaluation.drift_ratios[evaluation.verdicts == at], edges)[0] for at in range(len(VERDICTS))]
    )
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    for verdict, share, top in zip(VERDICTS, shares, shares.cumsum(axis=0), strict=True):
        style: dict[str, Any] = {"color": CLASS_COLOURS[verdict], "label": CLASS_LABELS[verdict]}
        axes.stairs(top, 100 * edges, baseline=top - share, fill=True, **style)
    for threshold in (damage, collapse):
        axes.axvline(100 * threshold, color=INK, ls="--", lw=1)
    axes.set(xscale="log", xlim=100 * edges[[0, -1]], ylim=(0, 1), xlabel="True peak drift (%)")
    axes.set_xticks(ticks := 100 * np.array([edges[0], *between[::4]]), [f"{tick:.3g}" for tick in ticks])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(axes, 4)


def draw_calibration(axes: Axes, evaluation: Evaluation) -> None:
    """How often each class was true, against the probability that the node gave it."""
    given = np.isfinite(evaluation.probabilities).all(axis=1)
    axes.plot([0, 1], [0, 1], color=RULE)
    for label, name in enumerate(CLASS_NAMES):
        stated = evaluation.probabilities[given, label]
        bins = np.digitize(stated, [0.05, 0.25, 0.5, 0.75, 0.95])
        _draw_shares(axes, stated, evaluation.labels[given] == label, bins, CLASS_COLOURS[name], CLASS_LABELS[name])
    axes.set(xlabel="Stated probability", ylabel="How often true")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend_above(axes, 3)


def draw_drift_estimates(axes: Axes, evaluation: Evaluation, thresholds: Thresholds) -> None:
    """Estimated against true drift for an even sample of runs, with missed damage marked."""
    limits = (100 * thresholds.damage / 10, 100 * thresholds.collapse * 4)
    points = 100 * np.column_stack([evaluation.drift_ratios, evaluation.drift_estimates])
    shown = np.isfinite(points[:, 1]) & (points.max(axis=1) > limits[0])
    missed = shown & missed_damage(evaluation)
    axes.plot(limits, limits, color=RULE)
    for threshold in (thresholds.damage, thresholds.collapse):
        axes.axvline(100 * threshold, color=MUTED, ls="--", lw=0.6)
        axes.axhline(100 * threshold, color=MUTED, ls="--", lw=0.6)
    for runs, marker, size, colour, label in (
        (shown & ~missed, ".", 2, to_rgba(BLUE, 0.5), "Runs"),
        (missed, "x", 4, CLASS_COLOURS["collapse"], "Missed damage"),
    ):
        sample = points[runs][:: runs.sum() // _MOST_POINTS + 1].clip(*limits)
        axes.plot(*sample.T, marker, markersize=size, color=colour, label=label)
    axes.set(xscale="log", yscale="log", xlabel="True peak drift (%)", ylabel="Estimate (%)")
    for axis in (axes.xaxis, axes.yaxis):
        plain_log_ticks(axis, (1, 2, 5))
    legend_above(axes, 2)


def _draw_shares(
    axes: Axes,
    places: NDArray[np.floating],
    hits: NDArray[np.bool_],
    bins: NDArray[np.intp],
    colour: str,
    label: str,
    line: str = "-",
) -> None:
    runs = np.bincount(bins)
    filled = runs >= _FEWEST_IN_A_BIN
    centres, shares = (np.bincount(bins, values)[filled] / runs[filled] for values in (places, hits))
    errors = np.sqrt(shares * (1 - shares) / runs[filled])
    axes.vlines(centres, shares - errors, shares + errors, color=colour, lw=0.7)
    axes.plot(centres, shares, marker="o", ls=line, color=colour, label=label)
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(True, axis="y")
