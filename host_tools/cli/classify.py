"""pierwatch classify"""

import json
from functools import partial
from typing import TYPE_CHECKING

import click

from ..reports.option import report_option
from .output import json_option, print_assessment
from .record_options import record_options

if TYPE_CHECKING:
    from ...trainer.assessment import Assessment
    from ...trainer.records.options import ReadOptions
    from ...trainer.records.record import Record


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
    from ..replay.cases import Unreadable, attempt
    from ..reports.findings import Finding

    loaded = load_model(model)
    findings: list[Finding] = []

    def judge(source: str) -> "tuple[Record, Assessment]":
        record = read_record(source, read_options)
        return record, classify(loaded, record)

    sources: list[str | Unreadable] = []
    for path in records:
        found = attempt(path, partial(find_records, [path]))
        sources += [found] if isinstance(found, Unreadable) else found
    for source in sources:
        result = source if isinstance(source, Unreadable) else attempt(source, partial(judge, source))
        if isinstance(result, Unreadable):
            print_unreadable(result.label, result.cause, as_json)
            findings.append(Finding.of_unreadable(result.label, result.cause))
            continue
        record, assessment = result
        print_assessment(assessment, as_json)
        if report:
            findings.append(Finding.of_record(record, assessment, loaded.legend))
    if report:
        from ..reports.events import write_event_report

        write_event_report(findings, report, loaded)
    if any(finding.problem for finding in findings):
        raise click.exceptions.Exit(1)


def print_unreadable(label: str, cause: str, as_json: bool) -> None:
    """One line on standard error. With --json the record keeps its line, which cannot pass for safe."""
    click.echo(f"pierwatch: {cause}", err=True)
    if as_json:
        click.echo(json.dumps({"record": label, "verdict": "cannot_assess", "reasons": ["unreadable"], "error": cause}))
