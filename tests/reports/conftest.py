import numpy as np
import pytest

from pierwatch.trainer.classification import classify
from pierwatch.trainer.datasets.store import Dataset
from pierwatch.trainer.model.file import load_model
from pierwatch.trainer.records.record import Record


@pytest.fixture(scope="session")
def model(model_path):
    return load_model(model_path)


@pytest.fixture(scope="session")
def records(model, dataset_path):
    """A record of one event for each of two verdicts, and one with a dead channel."""
    dataset = Dataset(dataset_path)

    def near(verdict, drift_ratio):
        runs = np.argsort(np.abs(dataset.drift_ratios - drift_ratio))[:20].tolist()
        for response in sorted(map(dataset.response, runs), key=lambda response: response.shaking_samples):
            samples = np.hstack([response.ground_m_s2, response.top_m_s2])
            noise = np.random.default_rng(0).normal(0, 0.002, samples.shape)
            record = Record(f"pier-{verdict}", response.dt_s, samples + noise)
            if [event.verdict for event in classify(model, record).events] == [verdict]:
                return record
        pytest.fail(f"no run is {verdict}")

    found = {"no_damage": near("no_damage", 0.004), "damaged": near("damaged", 0.04)}
    sound = found["no_damage"]
    return found | {"dead": Record("pier-dead", sound.dt_s, sound.acceleration_m_s2 * [1, 1, 0, 1])}
