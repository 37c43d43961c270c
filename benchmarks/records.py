"""Time and memory to read a record, beside NumPy's readers: python -m benchmarks.records [--ten-hours]"""

import argparse
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl

from pierwatch.trainer.records.reading import write_record_csv
from pierwatch.trainer.records.record import Record
from tests.records.samples import HEADER, v2

RATE_HZ = 200
REPEATS = 3

# Each reading has a process of its own, so that imports count and peak memory is its own.
PROGRAM = """
import json, re, sys, time
import numpy
path, started_s = sys.argv[1], time.process_time()
{statement}
elapsed_s = time.process_time() - started_s
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([elapsed_s, peak_kb / 1000]))
"""
OURS = "from pierwatch.trainer.records.reading import *; read_record(path, ReadOptions({}))"
LOADTXT = "numpy.loadtxt(path, delimiter=',', skiprows=1)"
GENFROMTXT = "numpy.genfromtxt(path, delimiter=',', names=True)"
OPENPYXL = "import openpyxl; list(openpyxl.load_workbook(path, read_only=True).active.values)"


def measure(statement: str, path: Path, repeats: int) -> tuple[float, float]:
    """The least CPU seconds of several runs, and that run's peak megabytes."""
    command = [sys.executable, "-c", PROGRAM.format(statement=statement), path]
    return min(tuple(json.loads(subprocess.check_output(command))) for _ in range(repeats))


def noise_g(seconds: int) -> np.ndarray:
    return np.random.default_rng(seconds).normal(0, 0.05, (seconds * RATE_HZ, 4))


def plain_csv(path: Path, seconds: int) -> Path:
    write_record_csv(Record("", 1 / RATE_HZ, noise_g(seconds) * 9.8), path)
    return path


def spreadsheet_csv(path: Path, plain: Path) -> Path:
    """The same with semicolons, decimal commas and clock times."""
    header, *lines = plain.read_text().translate(str.maketrans(",.", ";,")).splitlines()
    stamps = np.datetime64("2024-01-01") + np.arange(len(lines)) * np.timedelta64(1000 // RATE_HZ, "ms")
    body = (stamp + line[line.index(";") :] for stamp, line in zip(stamps.astype(str), lines, strict=True))
    path.write_text("\n".join([header, *body, ""]))
    return path


def station_zip(path: Path, channels: int) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(1, channels + 1):
            archive.writestr(f"CHAN{number:03}.V2", v2(noise_g(60)[:, number % 4], number, "", 1 / RATE_HZ))
    return path


def workbook(path: Path) -> Path:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [HEADER, *([at / RATE_HZ, *values] for at, values in enumerate(noise_g(60).tolist()))]:
        sheet.append(row)
    book.save(path)
    return path


def report(title: str, path: Path, peers: dict[str, str], options: str = "", repeats: int = REPEATS) -> None:
    cpu_s, peak_mb = measure(OURS.format(options), path, repeats)
    others = [f"`{name}` {measure(peer, path, repeats)[0]:.2f}" for name, peer in peers.items()]
    print(f"| {title} | {cpu_s:.2f} | {peak_mb:.0f} | {', '.join(others)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ten-hours", action="store_true", help="also read a 450 MB file")
    ten_hours = parser.parse_args().ten_hours
    print("| Record at 200 Hz | CPU s | Peak MB | Parsing alone with other readers, CPU s |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        numpy_readers = {"loadtxt": LOADTXT, "genfromtxt": GENFROMTXT}
        report("1 minute, CSV", plain_csv(folder / "minute.csv", 60), numpy_readers)
        report("1 minute, zip of 20 V2 files", station_zip(folder / "station.zip", 20), {}, "(1, 2, 3, 4)")
        report("1 minute, xlsx", workbook(folder / "minute.xlsx"), {"openpyxl": OPENPYXL})
        hour = plain_csv(folder / "hour.csv", 3600)
        report("1 hour, CSV", hour, numpy_readers)
        report("1 hour, CSV with clock times and decimal commas", spreadsheet_csv(folder / "a.csv", hour), {})
        if ten_hours:
            report("10 hours, CSV", plain_csv(folder / "long.csv", 36_000), {"loadtxt": LOADTXT}, repeats=1)


if __name__ == "__main__":
    main()
