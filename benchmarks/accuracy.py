"""Accuracy on unseen earthquakes: python -m benchmarks.accuracy RECORDS [--datasets DIR] [--bridges A-I ...]

Every run is scored by a model that was trained, tuned, calibrated and compacted without its earthquake.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from pierwatch.trainer.datasets.store import Dataset
from pierwatch.trainer.evaluation import Evaluation, judge
from pierwatch.trainer.features.chain import Chain
from pierwatch.trainer.features.extraction import measure_dataset
from pierwatch.trainer.features.measuring import Measurements
from pierwatch.trainer.features.sensing import NO_FAULTS
from pierwatch.trainer.learning.splits import assign_folds
from pierwatch.trainer.model.model import Model
from pierwatch.trainer.simulation.campaign import simulate
from pierwatch.trainer.training import Recipe, fit_measured, share_noise, train

OUTER_FOLDS = 4
CHAIN = Chain()


def score_bridge(bridge: str, records: Path, folder: Path) -> dict[str, Evaluation]:
    def dataset_of(kind: str, **options: Any) -> Dataset:
        path = folder / f"{kind}-{bridge}.pwd"
        return Dataset(path) if path.exists() else simulate(bridge, path, **options)

    real = dataset_of("real", records=records)
    others = {"strong": dataset_of("strong", records=records, pgv_m_s=[5.0], angles_deg=[0, 90])}
    # `benchmarks.simulation --keep` can leave the same runs from both engines here.
    others |= {kind: dataset_of(kind) for kind in ("opensees", "twin") if (folder / f"{kind}-{bridge}.pwd").exists()}
    measured_others = {kind: measure_dataset(dataset, CHAIN) for kind, dataset in others.items()}
    noisy, clean = (measure_dataset(real, CHAIN, None, ratio) for ratio in (0.3, 0.0))
    ideal_noisy, ideal_clean = (measure_dataset(real, CHAIN, None, ratio, NO_FAULTS) for ratio in (0.3, 0.0))

    def fit(runs: np.ndarray, noisy: Measurements, clean: Measurements, recipe: Recipe) -> Model:
        noisy_runs, clean_runs = share_noise(real, runs, recipe.seed)
        return fit_measured(real, noisy.of_runs(noisy_runs), clean.of_runs(clean_runs), CHAIN.profile, recipe)

    parts = defaultdict(list)
    folds = assign_folds(real.earthquakes, OUTER_FOLDS)
    for fold in range(OUTER_FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        model = fit(seen, noisy, clean, Recipe())
        ideal = fit(seen, ideal_noisy, ideal_clean, Recipe())
        # At its most accurate operating point: the cautious default would cost this model far more.
        paper = fit(seen, noisy, clean, Recipe(features="paper", max_missed=1))
        for name, judged, measured, ratio in (
            ("default", model, noisy, 0.3),
            ("clean", model, clean, 0.0),
            ("exact", model.exact(), noisy, 0.3),
            ("ideal", ideal, ideal_noisy, 0.3),
            ("ideal clean", ideal, ideal_clean, 0.0),
            ("paper", paper, noisy, 0.3),
        ):
            parts[name].append(judge(judged, real, unseen, measured, ratio))
        for kind, dataset in others.items():
            runs = np.flatnonzero(np.isin(dataset.earthquakes, real.earthquakes[unseen]))
            parts[kind].append(judge(model, dataset, runs, measured_others[kind], 0.3))
    generated = train(dataset_of("generated"), recipe=Recipe(etas=(0.1, 1.0, 1.5))).model
    parts["generated"].append(judge(generated, real, np.arange(len(real)), noisy, 0.3))
    return {name: joined(evaluations) for name, evaluations in parts.items()}


def joined(parts: list[Evaluation]) -> Evaluation:
    arrays = (field.name for field in fields(Evaluation) if field.name != "noise_ratio")
    return replace(parts[0], **{name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays})


def describe(results: dict[str, Evaluation]) -> dict[str, str]:
    scores = {name: evaluation.scores() for name, evaluation in results.items()}

    def accuracy(name: str, task: str = "severity", interval: bool = False) -> str:
        if name not in scores:
            return "not run"
        low, high = scores[name][task]["interval"]
        return f"{100 * scores[name][task]['accuracy']:.1f}" + f" ({100 * low:.1f}-{100 * high:.1f})" * interval

    def both(key: str, scale: float, style: str) -> str:
        return " / ".join(format(scale * scores[name][key], style) for name in ("default", "clean"))

    weak = np.concatenate([results[name].verdicts[results[name].pgv_m_s <= 0.1] for name in ("default", "clean")])
    strong = results["strong"].verdicts[results["strong"].labels == 2]
    default = results["default"]
    near = (default.drift_ratios > 0.01) & (default.drift_ratios < 0.16)
    drift_errors = np.abs(default.drift_estimates / default.drift_ratios - 1)[near]
    errors = [1 - scores[name]["severity"]["accuracy"] for name in ("default", "paper")]
    return {
        "Runs": f"{len(default.labels):,}",
        "Severity, % (95 % interval)": accuracy("default", interval=True),
        "Damage": accuracy("default", "damage", True),
        "Collapse": accuracy("default", "collapse", True),
        "Severity, sensor noise only": accuracy("clean", interval=True),
        "Severity, `--features paper`": accuracy("paper", interval=True),
        "Error over that of `--features paper`": f"{errors[0] / errors[1]:.2f}",
        "Damaged called `no_damage`, %: noisy / clean": both("missed_damage", 100, ".1f"),
        "Collapses called `no_damage`: noisy / clean": both("missed_collapses", 1, "d"),
        "`cannot_assess`, %: noisy / clean": both("abstained", 100, ".2f"),
        "Up to PGV 0.1 m/s, called damaged": f"{np.isin(weak, (1, 2)).sum()} of {len(weak):,}",
        "Collapses at PGV 5 m/s called `no_damage`": f"{(strong == 0).sum()} of {len(strong)}",
        "Median error of the drift estimate (drift 1-16 %), %": f"{100 * np.nanmedian(drift_errors):.1f}",
        "Severity, every support vector": accuracy("exact"),
        "Severity, in a world without faults: noisy / clean": f"{accuracy('ideal')} / {accuracy('ideal clean')}",
        "Severity, trained on generated motions alone": accuracy("generated", interval=True),
        "Severity, same runs: fast engine / OpenSees": f"{accuracy('twin')} / {accuracy('opensees')}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, help="a folder of recorded ground motions")
    parser.add_argument("--datasets", type=Path, help="keep the datasets here, and reuse those present")
    parser.add_argument("--bridges", nargs="+", default=["A-I", "A-II", "B-I", "B-II"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.datasets or Path(scratch)
        columns = [describe(score_bridge(bridge, arguments.records, folder)) for bridge in arguments.bridges]
    print("| |", " | ".join(arguments.bridges), "|\n|" + " --- |" * (len(columns) + 1))
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
