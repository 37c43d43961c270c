"""The whole path, from nothing to a MicroPython node's verdicts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..codegen.export import export
from ..trainer.assessment import Assessment
from ..trainer.datasets.runs import CLASS_NAMES
from ..trainer.errors import PierwatchError
from ..trainer.estimators import dataset_records
from ..trainer.files import PathLike
from ..trainer.records.reading import write_record_csv
from ..trainer.simulation.campaign import simulate
from ..trainer.simulation.synthetic import generate_motions
from ..trainer.training import Recipe, train
from .emulators.unix_port import find_micropython
from .replay.session import Replayed, replay
from .reports.events import write_event_report
from .reports.findings import Finding
from .reports.model_card import write_model_card

BRIDGE = "A-I"

_TRAINING_MOTIONS = 64
_LONGEST_MOTION_S = 60.0
_TYPICAL_DRIFTS = (0.008, 0.04, 0.13)  # of each class


@dataclass(frozen=True)
class DemoEvent:
    drift_ratio: float  # as simulated
    truth: str
    assessment: Assessment


def demo(out: PathLike, say: Callable[[str], None] = print) -> list[DemoEvent]:
    """Simulate, train and export into `out`, then replay one new event of each class through MicroPython."""
    out = Path(out)
    find_micropython()  # a failed download should not come last

    say(f"1/4 Simulating bridge {BRIDGE} under generated earthquakes")
    motions = generate_motions(_TRAINING_MOTIONS + 3, longest_s=_LONGEST_MOTION_S)
    dataset = simulate(BRIDGE, out / "dataset.pwd", records=motions[:_TRAINING_MOTIONS], angles_deg=[0])
    unseen = simulate(BRIDGE, out / "unseen.pwd", records=motions[_TRAINING_MOTIONS:], angles_deg=[30])

    say(f"2/4 Tuning the SVMs on {len(dataset)} analyses")
    training = train(dataset, out / "model.pwm", Recipe(etas=(0.1, 1.0, 1.5), trials=15))
    model, scores = training.model, training.test.scores()
    say(f"    {scores['severity']['accuracy']:.1%} right on {scores['earthquakes']} held-out earthquakes")

    say(f"3/4 Exporting a MicroPython node ({model.node_bytes} bytes of model)")
    export(model, "micropython", out / "node")

    say("4/4 Replaying three new earthquakes through MicroPython, over a serial link")
    runs = [int(np.abs(np.log(unseen.drift_ratios / drift)).argmin()) for drift in _TYPICAL_DRIFTS]
    truths = [CLASS_NAMES[label] for label in unseen.labels[runs]]
    files = [out / "records" / f"{name}.csv" for name in CLASS_NAMES]
    for record, file in zip(dataset_records(unseen, runs), files, strict=True):
        write_record_csv(record, file)
    results = list(replay(files, emulator="micropython", model=model))
    replayed = [result for result in results if isinstance(result, Replayed) and not result.mismatch]
    if len(replayed) < len(results):
        raise PierwatchError(f"the node and the host disagree; `pierwatch replay {out / 'records'}` shows how")

    write_model_card(model, training.test, out / "model.html")
    write_event_report(map(Finding.of_replay, replayed), out / "events.html", model)
    return [
        DemoEvent(float(unseen.drift_ratios[run]), truth, result.assessment)
        for run, truth, result in zip(runs, truths, replayed, strict=True)
    ]
