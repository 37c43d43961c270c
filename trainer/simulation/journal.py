"""Finished analyses, kept beside the dataset until it is written, so that a campaign can resume."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..datasets.store import PackedResponse
from ..errors import PierwatchError
from .analysis import Failure


@dataclass(frozen=True)
class Finished:
    drift_ratio: float
    response: PackedResponse


Outcome = Finished | Failure


class Journal:
    """Outcomes by a key that names everything they depend on, so that none is ever stale."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def keys(self) -> set[bytes]:
        """The keys of the outcomes that are held and intact."""
        rows = self._database.execute("SELECT checksum, key, number, toppled, top, tilt FROM outcomes")
        return {row[1] for row in rows if row[0] == _checksum(*row[1:])}

    def add(self, outcomes: Iterable[tuple[bytes, Outcome]]) -> None:
        rows = [
            (key, outcome.time_s, int(outcome.toppled), b"", b"")
            if isinstance(outcome, Failure)
            else (key, outcome.drift_ratio, 0, outcome.response.top, outcome.response.tilt)
            for key, outcome in outcomes
        ]
        with self._database:
            insert = "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?)"
            self._database.executemany(insert, [(_checksum(*row), *row) for row in rows])

    def __bool__(self) -> bool:
        return self._database.execute("SELECT 1 FROM outcomes LIMIT 1").fetchone() is not None

    def clear(self) -> None:
        with self._database:
            self._database.execute("DELETE FROM outcomes")

    def __getitem__(self, key: bytes) -> Outcome:
        query = "SELECT number, toppled, top, tilt FROM outcomes WHERE key = ?"
        number, toppled, top, tilt = self._database.execute(query, [key]).fetchone()
        return Finished(number, PackedResponse(top, tilt)) if top else Failure(number, bool(toppled))


def _checksum(key: bytes, number: float, toppled: int, top: bytes, tilt: bytes) -> int:
    return zlib.crc32(tilt, zlib.crc32(top, zlib.crc32(repr((key, number, toppled)).encode())))


@contextmanager
def open_journal(dataset: Path) -> Iterator[Journal]:
    """The journal of `dataset`. It outlives the block only if that fails with outcomes in it."""
    path = dataset.with_name(f"{dataset.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            # No waiting for the disk: the checksums find what a power cut has torn.
            database.executescript(
                "PRAGMA page_size = 16384; PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; "
                "BEGIN EXCLUSIVE; "
                "CREATE TABLE IF NOT EXISTS outcomes (checksum, key UNIQUE, number, toppled, top, tilt); "
                "COMMIT"
            )
            journal, spent = Journal(database), False
            try:
                yield journal
                spent = True
            finally:
                if spent or not journal:
                    database.close()
                    path.unlink()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise PierwatchError(f"another campaign is writing {dataset}; wait, or name another file") from error
        fix = "" if isinstance(error, sqlite3.OperationalError) else "; delete it to start again"
        raise PierwatchError(f"{path}: {error}{fix}") from error
