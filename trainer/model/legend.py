"""What a node's integers mean. A node carries this as JSON, so the host needs no model file to read it."""

import json
from dataclasses import astuple, dataclass

from ..datasets.runs import Thresholds
from ..errors import PierwatchError
from ..features.chain import Chain
from ..features.profile import SensorProfile


@dataclass(frozen=True)
class Legend:
    chain: Chain
    thresholds: Thresholds
    calibrated: bool  # false for a user's own SVC, which gives no probabilities and no drift estimate
    model_hash: str

    @property
    def profile(self) -> SensorProfile:
        return self.chain.profile

    def to_json(self) -> str:
        fields = {
            "profile": astuple(self.profile),
            "etas": self.chain.etas,
            "thresholds": astuple(self.thresholds),
            "calibrated": self.calibrated,
            "hash": self.model_hash,
        }
        return json.dumps(fields, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Legend":
        try:
            fields = json.loads(text)
            chain = Chain(SensorProfile(*fields["profile"]), tuple(fields["etas"]))
            return cls(chain, Thresholds(*fields["thresholds"]), fields["calibrated"], fields["hash"])
        except (KeyError, TypeError, ValueError) as error:
            raise PierwatchError(f"the node's description of its model is unreadable: {error!r}") from error
