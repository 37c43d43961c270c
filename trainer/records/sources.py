"""The files that a RECORD argument stands for: a file, a zip, a folder, or several joined by `+`."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO

from ..errors import PierwatchError
from ..files import PathLike
from .limits import MAX_BYTES, MAX_BYTES_HELD_WHOLE, MAX_ZIP_DEPTH, MAX_ZIP_MEMBERS, check_limit

JOINER = "+"
HEAD_BYTES = 4096


@dataclass(frozen=True)
class InputFile:
    """A file on disk or in a zip. `named` is false for one that merely lies in a folder or zip."""

    label: str
    size: int
    opener: Callable[[], IO[bytes]]
    named: bool

    @property
    def path(self) -> PurePath:
        return PurePath(self.label)

    @cached_property
    def head(self) -> bytes:
        """Enough of the start to tell the format."""
        with self._open_any_size() as stream:
            return stream.read(HEAD_BYTES)

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """The limit on size applies from here, so that a large file of another kind can lie beside records."""
        check_limit(self.label, self.size, MAX_BYTES, "bytes")
        return self._open_any_size()

    @contextmanager
    def _open_any_size(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise PierwatchError(f"{self.label} cannot be unpacked ({error}); fetch the zip again") from error
        except OSError as error:
            raise PierwatchError(f"{self.label} cannot be read: {error.strerror or error}") from error

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")

    def read_bytes(self) -> bytes:
        check_limit(self.label, self.size, MAX_BYTES_HELD_WHOLE, "bytes")
        with self.open() as stream:
            return stream.read()

    def read_text(self) -> str:
        check_limit(self.label, self.size, MAX_BYTES_HELD_WHOLE, "bytes")
        with self.open_text() as stream:
            text = stream.read().replace("\N{NO-BREAK SPACE}", " ")
        return text.rstrip("\x1a\0")  # padding from the days of DOS and tape


def disk_file(path: Path, named: bool = True) -> InputFile:
    """The regular file at `path`."""
    if not path.is_file():
        raise PierwatchError(f"{path}: {'not a regular file' if path.exists() else 'no such file or folder'}")
    return InputFile(str(path), path.stat().st_size, partial(path.open, "rb"), named)


def split_source(source: PathLike, folder: Path = Path()) -> list[Path]:
    """The paths in `source`, from `folder`. A name that exists is never split."""
    whole = folder / source
    if os.path.exists(whole):
        return [whole]
    return [folder / part.strip() for part in os.fspath(source).split(JOINER) if part.strip()] or [whole]


def is_hidden(path: PurePath) -> bool:
    """Whether it is bookkeeping: dot files, Office's locks, macOS's forks, PEER's search results."""
    return any(part.startswith((".", "~$", "__MACOSX", "_SearchResults")) for part in path.parts)


def visible_entries(folder: Path, pattern: str = "*") -> list[Path]:
    """What `folder` holds, sorted."""
    return sorted(entry for entry in folder.glob(pattern) if not is_hidden(entry.relative_to(folder)))


def is_archive(file: InputFile) -> bool:
    """Whether it is a zip of files, rather than a workbook or the like that is built on one."""
    return file.head.startswith(b"PK") and file.path.suffix.lower() in (".zip", "")


@contextmanager
def open_files(paths: list[Path], recursive: bool = False) -> Iterator[list[InputFile]]:
    """Every file under `paths`, with zips opened. Only `recursive` looks in a folder's folders and zips."""
    with ExitStack() as archives:
        files: list[InputFile] = []
        for path in paths:
            if path.is_dir():
                entries = visible_entries(path, "**/*" if recursive else "*")
                found = [disk_file(entry, named=False) for entry in entries if entry.is_file()]
                found = [file for file in found if recursive or not is_archive(file)]
            else:
                found = [disk_file(path)]
            for file in found:
                files += _unpack(file, archives)
        yield files


def _unpack(outer: InputFile, archives: ExitStack) -> list[InputFile]:
    files, members_seen, unpacked_bytes = [outer], 0, 0
    for depth in range(MAX_ZIP_DEPTH + 1):
        unpacked: list[InputFile] = []
        for file in files:
            if not is_archive(file):
                unpacked.append(file)
                continue
            check_limit(outer.label, depth + 1, MAX_ZIP_DEPTH, "levels of zips")
            check_limit(file.label, file.size, MAX_BYTES, "bytes")
            # Seeking in a compressed member starts it again, so an inner zip is held in memory.
            stream = io.BytesIO(file.read_bytes()) if depth else archives.enter_context(file.opener())
            archive = archives.enter_context(open_zip(file.label, stream))
            members = sorted(archive.infolist(), key=lambda member: member.filename)
            members_seen += len(members)
            unpacked_bytes += sum(member.file_size for member in members)
            check_limit(outer.label, members_seen, MAX_ZIP_MEMBERS, "members")
            check_limit(outer.label, unpacked_bytes, MAX_BYTES, "bytes unpacked")
            unpacked += [
                InputFile(f"{file.label}/{m.filename}", m.file_size, partial(archive.open, m), named=False)
                for m in members
                if not m.filename.endswith("/") and not is_hidden(PurePath(m.filename))
            ]
        files = unpacked
    return files


def open_zip(label: str, stream: IO[bytes]) -> zipfile.ZipFile:
    """Open a zip, or say why it cannot be."""
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise PierwatchError(f"{label} is cut off or damaged ({error}); fetch or save it again") from error
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise PierwatchError(f"{label} is locked with a password; unpack it first")
    return archive


def read_package(file: InputFile) -> io.BytesIO:
    """The bytes of a workbook or .npz file, once its unpacked size is known to be within the limit."""
    content = io.BytesIO(file.read_bytes())
    with open_zip(file.label, content) as archive:
        unpacked_bytes = sum(member.file_size for member in archive.infolist())
    check_limit(file.label, unpacked_bytes, MAX_BYTES_HELD_WHOLE, "bytes unpacked")
    content.seek(0)
    return content
