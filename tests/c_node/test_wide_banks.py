"""SVMs that 16 bits cannot hold."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from pierwatch.firmware.pwnode.chain.monitor import Monitor
from pierwatch.trainer.errors import PierwatchError
from pierwatch.trainer.features.chain import FEATURE_ONE
from pierwatch.trainer.model.classifier import HEAD_ONE
from pierwatch.trainer.model.file import load_model, save_model
from pierwatch.trainer.model.fixed_point import to_banks
from pierwatch.trainer.model.svms import Machine


@pytest.mark.parametrize("gamma", [0.002, 0.02, 1])
def test_a_large_c_decides_as_scikit_learn_does(model, gamma, tmp_path):
    inputs, random = model.classifier.inputs, np.random.default_rng(0)
    floors, spans = np.array([(feature.floor, feature.span) for feature in inputs]).T
    shares = random.random((1000, 3)) @ random.dirichlet(np.ones(3), len(inputs)).T  # correlated, like features
    words = (floors + shares * spans).astype(np.int32)
    rows, scales = words / FEATURE_ONE, words.std(axis=0) / FEATURE_ONE
    svc = SVC(C=1000, gamma=gamma).fit(rows[:800] / scales, random.random(800) < shares[:800, 0])
    machine = Machine(gamma, scales, rows[svc.support_], svc.dual_coef_.T, svc.intercept_)

    banks, biases = to_banks([machine], inputs)
    save_model(replace(model, classifier=replace(model.classifier, banks=banks, head_biases=biases)), tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert loaded.classifier.wide_banks
    features = np.zeros((len(words), len(model.chain.feature_names)), np.int32)
    features[:, [model.chain.feature_names.index(name) for name in model.input_names]] = words
    monitor = Monitor(loaded.tables)
    decisions = [monitor.assess(row, np.zeros(4, np.int32))[1][0] / HEAD_ONE for row in features]
    assert decisions == pytest.approx(svc.decision_function(rows / scales), abs=0.002)


def test_the_default_model_is_not_wide(model):
    assert not model.classifier.wide_banks


def test_coefficients_beyond_30_bits_are_refused(model):
    huge = replace(model.svms[0], coefficients=model.svms[0].coefficients * 1e9)
    with pytest.raises(PierwatchError, match="smaller C"):
        to_banks([huge], model.classifier.inputs)
