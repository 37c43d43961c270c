"""The --report option. It imports nothing heavy, since every command's --help loads it."""

from pathlib import Path
from tempfile import TemporaryFile

import click

from ...trainer.errors import PierwatchError
from ...trainer.files import PathLike


def _html_name(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    # This also keeps `--report *.csv` from overwriting a record.
    if name is not None and Path(name).suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{name!r} is not the name of an .html file")
    return name


report_option = click.option(
    "--report", metavar="FILE", callback=_html_name, help="Also write a self-contained .html report."
)


def check_writable(path: PathLike) -> None:
    """Refuse a path that cannot be written. Commands ask before long work."""
    if Path(path).is_dir():
        raise PierwatchError(f"{path} is a folder; name a file to write")
    folder = next(parent for parent in Path(path).absolute().parents if parent.exists())
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise PierwatchError(f"{path} cannot be written ({error.strerror}); choose another folder") from error
