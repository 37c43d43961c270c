"""pierwatch classify"""

import json
from typing import TYPE_CHECKING

import click

from ...trainer.errors import PierwatchError
from ..reports.option import report_option
from .output import json_option, print_assessment
from .record_options import record_options

if TYPE_CHECKING:
    from ...trainer.records.options import ReadOptions


@click.command()
@click.argument("model")
@click.argument("records", nargs=-1, required=True, metavar="RECORD...")
@record_options
@report_option
@json_option
def command(
    model: str, records: tuple[str, ...], read_options: "ReadOptions", report: str | None, as_json: bool
) -> None:
    """Give the node's verdict on records, computed on this computer.

    \b
    Examples:
      pierwatch classify a1.pwm event.csv --report event.html
      pierwatch classify a1.pwm station.zip --channels 1,3,11,7 --json
    """
    from ...trainer.classification import classify
    from ...trainer.model.file import load_model
    from ...trainer.records.reading import find_records, read_record
    from ..reports.findings import Finding

    loaded = load_model(model)
    findings: list[Finding] = []
    for source in find_records(records):
        try:
            record = read_record(source, read_options)
            assessment = classify(loaded, record)
        except (PierwatchError, OSError) as error:
            print_unreadable(source, str(error), as_json)
            findings.append(Finding.of_unreadable(source, str(error)))
            continue
        print_assessment(assessment, as_json)
        if report:
            findings.append(Finding.of_record(record, assessment, loaded.legend))
    if report:
        from ..reports.events import write_event_report

        write_event_report(findings, report, loaded)
    if any(finding.problem for finding in findings):
        raise click.exceptions.Exit(1)


def print_unreadable(label: str, cause: str, as_json: bool) -> None:
    """One line on standard error. With --json the record keeps its line, in a form that cannot pass for safe."""
    click.echo(f"pierwatch: {cause}", err=True)
    if as_json:
        click.echo(
            json.dumps(
                {"record": label, "verdict": "cannot_assess", "reasons": ["unreadable"], "error": cause}
            )
        )
