"""Scripts that run on the virtual board, beside the real firmware."""

import time
from dataclasses import replace
from textwrap import dedent

from pierwatch.trainer.features.profile import PROFILES

PRELUDE = """
import json, os, rig, virtual_machine, virtual_time
from rig import ground, report, top

def boot(seconds=4):
    global node, station
    node = rig.boot_paused()
    station = node.station
    wait(seconds)

def wait(seconds):
    rig.run_for(node, seconds)

def begin(motion):
    rig.column.shake(rig.HOST + motion + ".motion")
    while not station.recorder.recording and rig.column.shaking():
        node.turn()

def finish():
    while rig.column.shaking() or station.recorder.busy():
        node.turn()

def shake(motion):
    begin(motion)
    finish()

def status():
    return json.loads(node._status(b""))

def logged():
    from pwnode.event import REASONS, VERDICTS
    from pwnode.storage import flash, formats, log
    events = [formats.unpack_entry(flash.read(log.entry_path(n))).event for n in sorted(station.log.events)]
    return [[VERDICTS[e.verdict]] + [r for n, r in enumerate(REASONS) if e.flags >> n & 1] for e in events]

def invent(verdict, peak=1000):
    from pwnode.event import VERDICTS, Event
    station.recorder.begin(station.clock.now(), 0)
    station.recorder.finish(Event(VERDICTS.index(verdict), 0, 0, 8, (peak,) * 4, (0,), (0,) * 4, (0,) * 3))
    station.update_alarm()
    while station.recorder.busy():
        node.turn()

def alarm_pin():
    return virtual_machine.levels[15]
"""


def play(board, script):
    """What `script` reports. It starts with the board powered but not booted."""
    return board.run(PRELUDE + dedent(script))


def for_sensor(model, sensor):
    """The same classifier behind another sensor: its features are in physical units."""
    return replace(model, chain=replace(model.chain, profile=PROFILES[sensor]))


def another_model(model):
    return replace(model, thresholds=replace(model.thresholds, damage=0.021))


def eventually(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
