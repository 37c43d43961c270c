"""pierwatch classify"""

from typing import TYPE_CHECKING

import click

from .output import json_option, print_assessment
from .record_options import record_options

if TYPE_CHECKING:
    from ...trainer.records.reading import ReadOptions


@click.command()
@click.argument("model")
@click.argument("records", nargs=-1, required=True)
@record_options
@json_option
def command(model: str, records: tuple[str, ...], read_options: "ReadOptions", as_json: bool) -> None:
    """Give the node's verdict on records, computed on this computer.

    \b
    Example:
      pierwatch classify a1.pwm event.csv
      pierwatch classify a1.pwm station.zip --channels 1,3,11,7 --json
    """
    from ...trainer.classification import classify
    from ...trainer.model.file import load_model
    from ...trainer.records.reading import find_records, read_record

    loaded = load_model(model)
    for source in find_records(records):
        print_assessment(classify(loaded, read_record(source, read_options)), as_json)
