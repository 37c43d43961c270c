"""pierwatch replay"""

from typing import TYPE_CHECKING, Any

import click

from ...trainer.errors import PierwatchError
from .output import json_option, print_assessment
from .record_options import record_options

if TYPE_CHECKING:
    from ...trainer.records.options import ReadOptions


@click.command()
@click.argument("records", nargs=-1, required=True, metavar="RECORD...")
@click.option("--port", metavar="URL", help="A node's serial port, or any pyserial URL.")
@click.option(
    "--emulate",
    "emulator",
    type=click.Choice(["micropython", "c", "cortex-m0", "cortex-m4"], case_sensitive=False),
    help="Run MODEL on this computer instead.",
)
@click.option("--model", metavar="MODEL", help="Compare the node with the host, and fail on a difference.")
@click.option("--real-time", is_flag=True, help="Send at the sensors' pace, not at full speed.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only N cases, evenly spread.")
@click.option("--junit", metavar="FILE", help="Write the comparison as JUnit XML.")
@record_options
@json_option
def command(
    records: tuple[str, ...], junit: str | None, read_options: "ReadOptions", as_json: bool, **options: Any
) -> None:
    """Stream records, folders or datasets through a node, as a drill.

    \b
    Examples:
      pierwatch replay quake.csv --emulate micropython --model a1.pwm
      pierwatch replay unseen.pwd --port /dev/ttyACM0 --model a1.pwm --junit results.xml
    """
    from ..replay.junit import Suite
    from ..replay.session import Unreadable, replay

    if junit and not options["model"]:
        raise PierwatchError("--junit needs --model MODEL, to compare the node with")
    suite = Suite()
    problems: list[str] = []
    try:
        for result in replay(records, options=read_options, **options):
            suite.add(result)
            if isinstance(result, Unreadable):
                problems.append(result.cause)
                continue
            print_assessment(result.assessment, as_json)
            if result.mismatch:
                problems.append(f"{result.assessment.name}: mismatch: {result.mismatch}")
    except PierwatchError as error:
        suite.add(Unreadable("the rest of the suite", str(error)))
        problems.append(str(error))
    for problem in problems[:-1]:
        click.echo(f"pierwatch: {problem}", err=True)
    if junit:
        suite.write(junit)
    if problems:
        raise PierwatchError(problems[-1])
