"""Runs under MicroPython, in a folder that `unix_port.py` has filled, and prints one contestant's best time.

Each contestant prepares, and returns the function to time. Ours work on samples with the heap locked, so that
any allocation is an error.
"""

import json
import sys
import time
from array import array
from math import exp

from micropython import heap_lock, heap_unlock
from pwnode.chain import intensity, window
from pwnode.chain.monitor import Monitor

BLOCK_SAMPLES = 32  # a sensor's FIFO
ROUNDS = 40
VERDICT_REPEATS = 100

with open("work.json") as file:
    WORK = json.load(file)


def read(name: str, typecode: str) -> array:
    with open(name, "rb") as file:
        return array(typecode, file.read())


class Tables:
    def __init__(self, name: str) -> None:
        self.RUNTIME_VERSION = WORK["runtime_version"]
        for table, typecode in WORK["typecodes"].items():
            setattr(self, table, read(name + "." + table, typecode))


MODEL = Tables("model")
LEAD_IN = read("lead_in", "i")
SHAKING = read("shaking", "i")
SAMPLES = len(SHAKING) // 4
FEATURES = array("i", [0] * 4 * len(WORK["etas"]))
SVMS = []
EVENTS = [(array("i", features), array("i", peaks)) for features, peaks in WORK["events"]]


def our_intensity() -> tuple:
    offsets = [8 << 19] * (window.STEP_WORDS - 32)
    steps = [
        array("i", [count + (1 << 19) for count in SHAKING[at : at + 32]] + offsets)
        for at in range(0, len(SHAKING), 32)
    ]
    moments, lengths = array("i", [0] * intensity.WORDS), intensity.bit_lengths()
    etas = array("i", WORK["eta_table"])

    def run() -> None:
        accumulate = intensity.accumulate
        heap_lock()
        for step in steps:
            accumulate(moments, step, lengths)
        intensity.report(moments, etas, len(WORK["etas"]), MODEL.CURVES, FEATURES)
        heap_unlock()

    return run, SAMPLES


def our_chain() -> tuple:
    monitor = Monitor(MODEL)
    monitor.push(LEAD_IN, 0, len(LEAD_IN) // 4)

    def run() -> None:
        at = 0
        heap_lock()
        while at + BLOCK_SAMPLES < SAMPLES:
            at = monitor.push(SHAKING, at, at + BLOCK_SAMPLES)
        heap_unlock()  # the last block makes the Event
        monitor.push(SHAKING, at, SAMPLES)
        assert monitor.event

    return run, SAMPLES


def peer_intensity() -> tuple:
    channels = WORK["channels_m_s2"]

    def run() -> None:
        low, middle, high = WORK["etas"]
        for channel in channels:
            first = second = third = 0.0
            for acceleration in channel:
                magnitude = abs(acceleration)
                first += magnitude**low
                second += magnitude**middle
                third += magnitude**high

    return run, len(channels[0])


def our_verdicts(tables: Tables, repeats: int) -> tuple:
    monitor = Monitor(tables)

    def run() -> None:
        for _ in range(repeats):
            for features, peaks in EVENTS:
                monitor.assess(features, peaks)

    return run, repeats * len(EVENTS)


def peer_svms() -> tuple:
    if not SVMS:
        with open("svms.json") as file:
            SVMS.extend(json.load(file))

    def decide(svm: dict, inputs: list) -> float:
        total, gamma, count = svm["intercept"], svm["gamma"], len(inputs)
        for coefficient, vector in zip(svm["coefficients"], svm["vectors"]):  # noqa: B905
            squared = 0.0
            for at in range(count):
                difference = inputs[at] - vector[at]
                squared += difference * difference
            total += coefficient * exp(-gamma * squared)
        return total

    def run() -> None:
        for svm in SVMS:
            decide(svm, svm["inputs"])

    return run, 1


CONTESTANTS = {
    "intensity": our_intensity,
    "chain": our_chain,
    "peer_intensity": peer_intensity,
    "exact_svms": lambda: our_verdicts(Tables("exact"), 3),
    "wide_svms": lambda: our_verdicts(Tables("wide"), 1),
    "verdict": lambda: our_verdicts(MODEL, VERDICT_REPEATS),
    "peer_svms": peer_svms,
}
times_ns = []
for _ in range(ROUNDS):
    run, count = CONTESTANTS[sys.argv[1]]()
    started = time.ticks_us()
    run()
    times_ns.append(time.ticks_diff(time.ticks_us(), started) * 1000 / count)
print(json.dumps({"best_ns": min(times_ns), "features": list(FEATURES)}))
