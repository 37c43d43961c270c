"""pierwatch node"""

import json
import sys
from datetime import timedelta
from typing import Any

import click

from ...trainer.errors import PierwatchError
from ..reports.option import report_option
from .output import json_option

port_option = click.option(
    "--port",
    metavar="URL",
    help="A serial port, id:SERIAL or any pyserial URL. Default: the only board on USB.",
)


@click.group()
def command() -> None:
    """Operate a MicroPython node. Each command also sets its clock; none resets it.

    \b
    Example:
      pierwatch node status --port /dev/ttyACM0
    """


@command.command()
@port_option
@json_option
def status(port: str | None, as_json: bool) -> None:
    """Show the alarm, the sensors' health, the model and the last reset.

    \b
    Example:
      pierwatch node status --port /dev/ttyACM0
    """
    from ..deploy.field import settled_status, visit

    with visit(port) as link:
        print_status(settled_status(link), as_json)


@command.command()
@port_option
@json_option
def selftest(port: str | None, as_json: bool) -> None:
    """Move both sensors with their built-in test force, and check gravity.

    \b
    Example:
      pierwatch node selftest --port /dev/ttyACM0
    """
    from ..deploy.field import describe_faults, self_test, visit

    with visit(port) as link:
        results = self_test(link)
    if as_json:
        click.echo(json.dumps(results))
    else:
        for name, sensor in results["sensors"].items():
            shifts = ", ".join(f"{shift_g:.2f}" for shift_g in sensor["shifts_g"])
            click.echo(f"{name}: {sensor['fault'] or f'passed, moved {shifts} g'}")
    if not results["passed"]:
        raise PierwatchError(f"self-test failed: {describe_faults(results)}")


@command.command()
@port_option
@click.option("--out", metavar="FILE", help="Save the log as .csv or .json.")
@click.option("--waveforms", metavar="DIR", help="Save the stored waveforms as records.")
@report_option
@click.option("--model", metavar="MODEL", help="Adds the undamaged density and the model's test to the report.")
@json_option
def events(
    port: str | None,
    out: str | None,
    waveforms: str | None,
    report: str | None,
    model: str | None,
    as_json: bool,
) -> None:
    """List the event log, and save it.

    \b
    Example:
      pierwatch node events --port /dev/ttyACM0 --out events.csv --waveforms pier3/
    """
    from ..deploy.event_log import read_events, save_events, save_waveforms
    from ..deploy.field import visit

    with visit(port) as link:
        logged = read_events(link, bool(waveforms or report))
    if waveforms:
        save_waveforms(logged, waveforms)
    if out:
        save_events(logged, out)
    for event in logged:
        click.echo(json.dumps(event.to_json()) if as_json else _event_line(event.to_json()))
    if not logged and not as_json:
        click.echo("no events")
    if report:
        from ..reports.events import write_event_report
        from ..reports.findings import Finding

        write_event_report(map(Finding.of_log, logged), report, model)


@command.command()
@port_option
@click.option("--through", type=click.IntRange(1, 2**32 - 1), metavar="N", help="Only the events up to number N.")
@json_option
def acknowledge(port: str | None, through: int | None, as_json: bool) -> None:
    """Release the alarm. The events stay in the log.

    \b
    Example:
      pierwatch node acknowledge --port /dev/ttyACM0
    """
    from ..deploy import field

    with field.visit(port) as link:
        print_status(field.acknowledge(link, through), as_json)


@command.command()
@click.argument("folder")
@click.option(
    "--sensor",
    default="adxl355",
    type=click.Choice(["adxl355", "adxl357", "ism330dhcx"], case_sensitive=False),
)
def emulate(folder: str, sensor: str) -> None:
    """Run a virtual Pico with two sensors, to try flash and node without hardware. FOLDER keeps its flash.

    It prints its port. Type a record's path, and the sensors feel that earthquake.

    \b
    Example:
      pierwatch node emulate pico/
    """
    from pathlib import Path

    from ...trainer.features.profile import find_profile
    from ...trainer.features.stream import record_counts
    from ...trainer.records.reading import read_record
    from ..emulators.virtual_board.board import VirtualBoard

    board, profile = VirtualBoard(Path(folder), sensor), find_profile(sensor)
    with board.powered() as url:
        click.echo(url)
        click.echo("Type a record's path to shake the board. Ctrl-D cuts its power.", err=True)
        for line in sys.stdin:
            try:
                if line.strip():
                    board.shake(record_counts(read_record(line.strip()), profile), profile)
            except (PierwatchError, OSError) as error:
                click.echo(f"pierwatch: {error}", err=True)


def print_status(status: dict[str, Any], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(status))
        return
    rows = {
        "alarm": click.style(status["alarm"], fg="red", bold=True) if status["alarm"] else "off",
        "state": "recording an event" if status["in_event"] else "watching" if status["healthy"] else "NOT READY",
        **{name: _sensor_line(sensor) for name, sensor in sorted(status["sensors"].items())},
        "sensors": None if status["sensors"] else "none: it takes replays only",
        "log": f"{status['events']} events, acknowledged up to number {status['acknowledged']}",
        "storage": status["storage_fault"],
        "callback": status["callback_fault"],
        "model": status["model_hash"] + (" (on trial)" if status["on_trial"] else ""),
        "firmware": f"{status['firmware']} on MicroPython {status['micropython']}",
        "uptime": f"{timedelta(seconds=status['uptime_s'])} since {status['reset_cause']}",
    }
    for title, text in rows.items():
        if text:
            click.echo(f"{title:<10}{text}")


def _sensor_line(sensor: dict[str, Any]) -> str:
    gravity = ", ".join(f"{along_g:+.3f}" for along_g in sensor["gravity_g"])
    figures = f"gravity {gravity} g, clock {sensor['clock_error']:+.2%}, {sensor['losses']} losses"
    return f"{sensor['fault'] or 'ok'} ({figures})"


def _event_line(event: dict[str, Any]) -> str:
    notes = [*event["reasons"], *([] if event["acknowledged"] else ["unacknowledged"])]
    if event.get("drift_estimate") is not None:
        notes.insert(0, f"drift about {event['drift_estimate']:.2%}")
    when = event["time"] or "time unknown"
    return f"{event['number']:>4}  {when:<25}  {event['verdict']:<13}  {', '.join(notes)}"
