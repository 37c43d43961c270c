"""The dataset file: a zip of raw little-endian arrays and a JSON manifest (docs/formats.md)."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PierwatchError
from ..files import PathLike, atomic_file
from .runs import Description, Response, Run, Thresholds, turn

FORMAT_NAME = "pierwatch-dataset"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
TILT_STRIDE = 5  # tilt matters only at low frequencies


@dataclass(frozen=True)
class PackedResponse:
    """A run's histories as stored. Workers pack them, so that little travels between processes."""

    top: bytes
    tilt: bytes


def pack_response(top_m_s2: NDArray[np.floating], tilt_rad: NDArray[np.floating] | None) -> PackedResponse:
    """Pack (samples, 2) histories; they may outlast the ground motion."""
    if tilt_rad is None:
        return PackedResponse(_pack(top_m_s2), b"")
    whole = len(tilt_rad) // TILT_STRIDE * TILT_STRIDE
    return PackedResponse(_pack(top_m_s2), _pack(tilt_rad[:whole].reshape(-1, TILT_STRIDE, 2).mean(axis=1)))


def _pack(history: NDArray[np.floating]) -> bytes:
    step = np.array(max(float(np.abs(history).max()), 1e-20) / 32767, dtype="<f4")
    return step.tobytes() + np.rint(history / step).astype("<i2").tobytes()


def _unpack(packed: bytes) -> NDArray[np.float32]:
    return np.frombuffer(packed, "<i2", offset=4).reshape(-1, 2) * np.frombuffer(packed, "<f4", count=1)


class DatasetWriter:
    """Adds motions and runs to a dataset file; made by `write_dataset`."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._motions: list[dict[str, Any]] = []
        self._runs: list[Run] = []

    def add_motion(self, name: str, dt_s: float, acceleration_m_s2: NDArray[np.floating]) -> int:
        """Store a (samples, 2) ground motion, and return the number by which runs refer to it."""
        self._write(f"motions/{len(self._motions)}", acceleration_m_s2.astype("<f4").tobytes())
        self._motions.append({"name": name, "dt_s": dt_s})
        return len(self._motions) - 1

    def add_run(self, run: Run, response: PackedResponse) -> None:
        """Store a run, sampled at its motion's step."""
        self._write(f"top/{len(self._runs)}", response.top)
        self._write(f"tilt/{len(self._runs)}", response.tilt)
        self._runs.append(run)

    def finish(self, description: Description) -> None:
        manifest = {
            "format": FORMAT_NAME,
            "version": FORMAT_VERSION,
            "description": asdict(description),
            "motions": self._motions,
            "runs": [vars(run) for run in self._runs],
        }
        self._write(MANIFEST, json.dumps(manifest, allow_nan=False).encode())

    def _write(self, member: str, content: bytes) -> None:
        self._archive.writestr(zipfile.ZipInfo(member), content)  # ZipInfo's fixed date keeps bytes equal


@contextmanager
def write_dataset(path: PathLike, description: Description) -> Iterator[DatasetWriter]:
    """Write a dataset atomically. `description.source` may be filled in until the block ends."""
    with atomic_file(path) as staged, zipfile.ZipFile(staged, "w") as archive:
        writer = DatasetWriter(archive)
        yield writer
        writer.finish(description)


@dataclass(frozen=True)
class StoredRun:
    """A run as read from its file. It is small, so it can travel to the process that unpacks it."""

    path: Path
    run: Run
    noise_seed: tuple[int, int]
    dt_s: float
    motion: bytes
    packed: PackedResponse

    def response(self) -> Response:
        """The noise-free histories."""
        with _checked(self.path):
            motion = np.frombuffer(self.motion, "<f4").reshape(-1, 2)
            top = _unpack(self.packed.top)
            ground = np.zeros_like(top)
            ground[: len(motion)] = turn(motion, self.run.angle_deg) * self.run.scale
            tilt = _stretch_tilt(_unpack(self.packed.tilt), len(top)) if self.packed.tilt else None
        return Response(self.dt_s, ground, top, tilt, len(motion))


class Dataset:
    """An open dataset file. Histories are read on demand, from any thread."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        with _checked(self.path):
            self._archive = zipfile.ZipFile(self.path)
            manifest = json.loads(self._archive.read(MANIFEST))
            if manifest["format"] != FORMAT_NAME:
                raise ValueError(f"its format is {manifest['format']!r}")
            if manifest["version"] != FORMAT_VERSION:
                raise PierwatchError(
                    f"{path} has dataset format {manifest['version']}, and this release reads "
                    f"{FORMAT_VERSION}; upgrade Pierwatch"
                )
            described = manifest["description"]
            self.description = Description(**described | {"thresholds": Thresholds(**described["thresholds"])})
            self.runs = [Run(**run) for run in manifest["runs"]]
            self.motion_names: list[str] = [motion["name"] for motion in manifest["motions"]]
            self._motion_dt_s: list[float] = [motion["dt_s"] for motion in manifest["motions"]]
        self._read_motion = lru_cache(1)(self._archive.read)  # runs of one motion stand together
        self.drift_ratios = np.array([run.drift_ratio for run in self.runs])
        self.labels = self.description.thresholds.label(self.drift_ratios)
        self.earthquakes = np.array([run.earthquake for run in self.runs])

    def __len__(self) -> int:
        return len(self.runs)

    def response(self, index: int) -> Response:
        """The noise-free histories of run `index`."""
        return self.stored(index).response()

    def stored(self, index: int) -> StoredRun:
        """Read run `index`, which checks its checksums."""
        run = self.runs[index]
        with _checked(self.path):
            motion = self._read_motion(f"motions/{run.motion}")
            packed = PackedResponse(self._archive.read(f"top/{index}"), self._archive.read(f"tilt/{index}"))
        return StoredRun(self.path, run, (self.description.seed, index), self._motion_dt_s[run.motion], motion, packed)


@contextmanager
def _checked(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise PierwatchError(f"{path} is not a Pierwatch dataset, or is damaged: {error}") from error


def _stretch_tilt(means: NDArray[np.float32], samples: int) -> NDArray[np.float32]:
    centres = np.arange(len(means)) * TILT_STRIDE + (TILT_STRIDE - 1) / 2
    return np.stack([np.interp(np.arange(samples), centres, axis) for axis in means.T], axis=1, dtype=np.float32)
