"""The classifier in the integers that the node runs."""

from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

HEAD_NAMES: tuple[str, ...] = ("damage", "moderate", "collapse", "log2_drift")
HEAD_ONE = 1 << 12
PROBABILITY_ONE = 1 << 14
LOGIT_WEIGHT_ONE = 1 << 8
IMPOSSIBLE_LOGIT = -300  # for a class that the training data lacks


@dataclass(frozen=True)
class Input:
    """One feature and its trained range: from `floor` to `floor + span`, as log2 in Q12."""

    name: str
    floor: int
    span: int
    undamaged_span: int


@dataclass(frozen=True)
class Bank:
    """Centres that share a kernel width, and their weights for consecutive heads."""

    first_head: int
    distance_shift: int
    product_shift: int
    gains: list[int]
    centres: NDArray[np.int16]  # (centres, inputs)
    weights: NDArray[np.int16]  # (centres, heads)


@dataclass(frozen=True)
class WideBank:
    """A bank in 30 bits, which takes twice the memory and many times as long."""

    first_head: int
    weight_shift: int
    lifts: list[int]  # with `gains`, each input's scale as an exponent and a mantissa
    gains: list[int]
    centres: NDArray[np.int32]  # (centres, inputs), above the floors
    weights: NDArray[np.int32]  # (centres, heads)

    def words(self) -> list[int]:
        """Laid out as wide.py describes."""
        settings = [*self.centres.shape, self.first_head, self.weights.shape[1], self.weight_shift]
        scales = np.column_stack([self.lifts, self.gains])
        return settings + scales.ravel().tolist() + np.hstack([self.centres, self.weights]).ravel().tolist()


@dataclass(frozen=True)
class Decision:
    """How the heads become a verdict."""

    logits: list[list[int]]  # for each class: a constant, then a weight for each head
    head_limit: int = 8 * HEAD_ONE
    clear_probability: int = PROBABILITY_ONE // 2
    harmless_levels: tuple[int, int] = (0, 0)  # ground, top
    sway_feature: str = "sway_fast_m"
    least_sway: int = -(1 << 20)  # log2 (Q12) of that feature over the top's peak level


@dataclass(frozen=True)
class NodeClassifier:
    inputs: list[Input]
    banks: list[Bank | WideBank]
    head_biases: list[int]
    decision: Decision

    @property
    def narrow_banks(self) -> list[Bank]:
        return [bank for bank in self.banks if isinstance(bank, Bank)]

    @property
    def wide_banks(self) -> list[WideBank]:
        return [bank for bank in self.banks if isinstance(bank, WideBank)]

    def tables(self, feature_names: tuple[str, ...]) -> dict[str, array]:
        """RULE, BANKS, CENTRES, WEIGHTS and WIDE, laid out as verdict.py, rbf.py and wide.py describe."""
        padding = len(self.inputs) % 2  # distances go two inputs at a time; the spare one has no gain
        inputs = self.inputs + self.inputs[:padding]
        decision = self.decision
        rule = [len(inputs), len(self.narrow_banks), *decision.harmless_levels, decision.clear_probability]
        rule += [decision.head_limit, *self.head_biases, *(word for row in decision.logits for word in row)]
        rule += [feature_names.index(decision.sway_feature), decision.least_sway]
        for feature in inputs:
            rule += [feature_names.index(feature.name), feature.floor, feature.span, feature.undamaged_span]
        banks, centres, weights = array("i"), array("h"), array("h")
        for bank in self.narrow_banks:
            count, heads = bank.weights.shape
            banks.extend([count, bank.first_head, heads, bank.distance_shift, bank.product_shift])
            banks.extend(bank.gains + [0] * padding)
            centres.frombytes(np.pad(bank.centres, [(0, 0), (0, padding)]).tobytes())
            weights.frombytes(bank.weights.tobytes())
        wide = array("i", [word for bank in self.wide_banks for word in bank.words()])
        return {
            "RULE": array("i", rule),
            "BANKS": banks,
            "CENTRES": centres,
            "WEIGHTS": weights,
            "WIDE": wide,
        }


BLANK_CLASSIFIER = NodeClassifier([], [], [0] * len(HEAD_NAMES), Decision([[0] * (1 + len(HEAD_NAMES))] * 3))
