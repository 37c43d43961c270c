"""Operating a node: its status, its sensors' self-test and its alarm."""

import json
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...firmware.pwnode.link import messages
from ..link.connection import Link, connect

Status = dict[str, Any]  # the keys are in docs/protocol.md

_SETTLING_S = 6.0


@contextmanager
def visit(port: str | None = None) -> Iterator[Link]:
    """Connect to a field node, and set its clock. The node keeps watching."""
    with connect(port) as link:
        set_clock(link)
        yield link


def set_clock(link: Link) -> None:
    link.request(messages.SET_CLOCK, struct.pack("<I", round(time.time())))


def read_status(link: Link) -> Status:
    return json.loads(link.request(messages.STATUS))


def settled_status(link: Link) -> Status:
    """The status once the node has had time to judge sensors that are starting."""
    deadline = time.monotonic() + _SETTLING_S
    while True:
        status = read_status(link)
        starting = any(sensor["fault"] == "starting" for sensor in status["sensors"].values())
        if not starting or time.monotonic() > deadline:
            return status
        time.sleep(0.2)


def describe_faults(status: Status) -> str:
    faults = [f"{name} sensor: {sensor['fault']}" for name, sensor in status["sensors"].items() if sensor["fault"]]
    return "; ".join(faults) if status["sensors"] else "this node has no sensors"


def self_test(link: Link) -> dict[str, Any]:
    """Apply each sensor's built-in test force. The node is blind for about three seconds."""
    results = json.loads(link.request(messages.SELF_TEST, retry_s=4.0))
    status = settled_status(link)
    sensors = {}
    for name, result in sorted(results.items()):
        faults = [
            f"its {axis} axis moved {shift_g:.2f} g, outside {low_g:g} to {high_g:g} g"
            for axis, (shift_g, low_g, high_g) in zip("xyz", result["axes"], strict=False)
            if not low_g <= shift_g <= high_g
        ]
        fault = result["fault"] or ", ".join(faults) or status["sensors"][name]["fault"]
        sensors[name] = {"shifts_g": [axis[0] for axis in result["axes"]], "fault": fault}
    return {"passed": bool(sensors) and not any(s["fault"] for s in sensors.values()), "sensors": sensors}


def acknowledge(link: Link, through: int | None = None) -> Status:
    """Release the alarm of the events up to number `through`; by default, of all that have ended by now."""
    number = read_status(link)["last_event"] if through is None else through
    link.request(messages.ACKNOWLEDGE, struct.pack("<I", number))
    return read_status(link)
