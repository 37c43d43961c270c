"""Models with wide banks."""

from dataclasses import replace

import numpy as np

from pierwatch.trainer.model.fixed_point import to_wide_bank


def with_wide_banks(model):
    """The model, plus three wide banks: an ordinary one, one with the largest weights, and a needle."""
    svm, inputs = model.svms[0], model.classifier.inputs
    signs = np.resize([[1, 1], [-1, 1]], (40, 2))
    heavy = replace(
        svm,
        gamma=svm.gamma / 30,
        centres=np.resize(svm.centres, (40, len(inputs))),
        coefficients=29_999.0 * signs,
    )
    machines = [svm, replace(heavy, intercepts=np.zeros(2)), replace(svm, gamma=1e12)]
    banks = [to_wide_bank(machine, inputs, head) for machine, head in zip(machines, (0, 1, 3), strict=True)]
    return replace(model, classifier=replace(model.classifier, banks=model.classifier.banks + banks))
