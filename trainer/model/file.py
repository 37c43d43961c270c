"""The model file: JSON with a version and a checksum (docs/formats.md)."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.runs import Thresholds
from ..errors import PierwatchError
from ..features.chain import Chain
from ..features.profile import SensorProfile
from ..files import PathLike, atomic_file
from .classifier import Bank, Decision, Input, NodeClassifier, WideBank
from .model import Model
from .novelty import UndamagedDensity
from .svms import Machine

FORMAT_NAME = "pierwatch-model"
FORMAT_VERSION = 1
LARGEST_FILE_BYTES = 128 << 20


def save_model(model: Model, path: PathLike) -> None:
    """Write a model atomically. Equal models give equal bytes."""
    content = json.dumps(asdict(model), default=lambda array: array.tolist(), separators=(",", ":"))
    head = json.dumps({"format": FORMAT_NAME, "version": FORMAT_VERSION, "sha256": _digest(content.encode())})
    with atomic_file(path) as staged:
        staged.write_bytes(f'{head[:-1]}, "model":\n{content}\n}}\n'.encode())


def load_model(source: Model | PathLike) -> Model:
    """Read and verify a model file; a Model is returned as it is."""
    if isinstance(source, Model):
        return source
    if Path(source).stat().st_size > LARGEST_FILE_BYTES:
        raise PierwatchError(f"{source} is not a Pierwatch model: it is over {LARGEST_FILE_BYTES >> 20} MB")
    try:
        head_line, _, rest = Path(source).read_bytes().partition(b"\n")
        if not head_line.startswith(b'{"format": "%s"' % FORMAT_NAME.encode()):
            raise PierwatchError(f"{source} is not a Pierwatch model; `pierwatch train` makes one")
        head = json.loads(head_line + b"0}")
        if head["version"] != FORMAT_VERSION:
            raise PierwatchError(
                f"{source} has model format {head['version']}, and this release reads {FORMAT_VERSION}; "
                "upgrade Pierwatch"
            )
        content, _, end = rest.partition(b"\n")
        if _digest(content.strip()) != head["sha256"] or end.strip() != b"}":
            raise ValueError("its checksum does not match")
        return _build(json.loads(content))
    except (KeyError, TypeError, ValueError) as error:
        raise PierwatchError(f"{source} is a corrupt model ({error}); restore it or train again") from error


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _build(fields: dict[str, Any]) -> Model:
    chain, classifier = fields["chain"], fields["classifier"]
    banks = [_build_bank(bank) for bank in classifier["banks"]]
    inputs = [Input(**feature) for feature in classifier["inputs"]]
    return Model(
        Chain(SensorProfile(**chain["profile"]), tuple(chain["etas"])),
        Thresholds(**fields["thresholds"]),
        NodeClassifier(inputs, banks, classifier["head_biases"], Decision(**classifier["decision"])),
        [Machine(**_with_arrays(machine)) for machine in fields["svms"]],
        fields["calibrated"],
        fields["undamaged"] and UndamagedDensity(**_with_arrays(fields["undamaged"])),
        fields["card"],
    )


def _build_bank(fields: dict[str, Any]) -> Bank | WideBank:
    kind, word = (WideBank, np.int32) if "lifts" in fields else (Bank, np.int16)
    tables: dict[str, Any] = {name: np.array(fields[name], word) for name in ("centres", "weights")}
    return kind(**fields | tables)


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value, float) if isinstance(value, list) else value for name, value in fields.items()}
