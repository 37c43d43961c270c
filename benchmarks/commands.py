"""Time and memory of each command and its Python function: python -m benchmarks.commands [--sizes ...]

Inputs come from seeds that nothing else uses. A command's time includes start-up; a function's excludes its
imports. The large size takes many minutes, so it must be asked for.
"""

import argparse
import contextlib
import os
import re
import select
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from pierwatch.host_tools.emulators.virtual_board.board import VirtualBoard
from pierwatch.trainer.datasets.store import Dataset
from pierwatch.trainer.estimators import dataset_records
from pierwatch.trainer.records.reading import write_record_csv
from pierwatch.trainer.records.record import Record
from pierwatch.trainer.records.resampling import resample

SEED = 2027
# Generated motions (30 runs each), minutes of record, and ingested files.
SIZES = {"small": (20, 1, 20), "usual": (400, 60, 200), "large": (4000, 600, 2000)}


@dataclass(frozen=True)
class Job:
    title: str
    command: str
    module: str = ""
    call: str = ""


def run(arguments: list[str], folder: Path) -> tuple[float, float, str]:
    """Wall seconds, the peak megabytes of all its processes together, and its output."""
    started_s, peak_mb = time.perf_counter(), 0.0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(arguments, cwd=folder, stdout=output, env=os.environ | {"TQDM_DISABLE": "1"})
        with open(os.pidfd_open(process.pid)) as ended:
            while not select.select([ended], [], [], 0.02 if time.perf_counter() - started_s < 1 else 0.1)[0]:
                peak_mb = max(peak_mb, sum(map(highest_mb, [process, *process.children(recursive=True)])))
        elapsed_s = time.perf_counter() - started_s
        if process.wait():
            raise SystemExit(f"{arguments} failed")
        output.seek(0)
        return elapsed_s, peak_mb, output.read()


def highest_mb(process: psutil.Process) -> float:
    """The most that it has held so far, or nothing once it has ended."""
    with contextlib.suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(found[1]) / 1000
    return 0.0


def time_function(job: Job, folder: Path) -> float:
    program = f"""
import time
from pierwatch.trainer.records.reading import read_record
from pierwatch.{job.module} import *
started_s = time.perf_counter()
{job.call}
print(time.perf_counter() - started_s)"""
    return float(run([sys.executable, "-c", program], folder)[2].split()[-1])


def write_inputs(folder: Path, minutes: int, files: int) -> None:
    """A 200 Hz record with one earthquake in it, and a manifest of responses."""
    dataset = Dataset(folder / "d.pwd")
    runs = np.linspace(0, len(dataset) - 1, files).astype(int)
    rows = ["file,drift,earthquake"]
    for number, run_at in enumerate(runs):
        write_record_csv(dataset_records(dataset, [run_at], 0)[0], folder / f"runs/{number}.csv")
        rows.append(f"runs/{number}.csv,{dataset.drift_ratios[run_at]},{dataset.earthquakes[run_at]}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    damaging = dataset_records(dataset, np.flatnonzero(dataset.labels == 1)[:100], 0)
    shortest = min(damaging, key=lambda record: len(record.acceleration_m_s2))
    event = resample(shortest.acceleration_m_s2, shortest.dt_s, 0.005)[:12000]
    samples = np.random.default_rng(SEED).normal(0, 0.002, (minutes * 12000, 4))
    samples[-len(event) :] += event
    write_record_csv(Record("", 0.005, samples), folder / "r.csv")


def sized_jobs(folder: Path, motions: int, minutes: int, files: int) -> Iterator[Job]:
    runs, record = f"{30 * motions:,} runs", f"{minutes} min at 200 Hz"
    yield Job(
        f"`simulate`, {runs}",
        f"simulate --bridge B-I --motions {motions} --seed {SEED} --out d.pwd",
        "trainer.simulation.campaign",
        f"simulate('B-I', 'd.pwd', motions={motions}, seed={SEED})",
    )
    write_inputs(folder, minutes, files)
    yield Job(f"`train`, {runs}", "train d.pwd --out m.pwm", "trainer.training", "train('d.pwd', 'm.pwm')")
    yield Job(f"`evaluate`, {runs}", "evaluate m.pwm d.pwd", "trainer.evaluation", "evaluate('m.pwm', 'd.pwd')")
    yield Job(f"`inspect`, {runs}", "inspect d.pwd", "host_tools.inspection", "inspect_file('d.pwd')")
    yield Job(
        f"`ingest`, {files:,} files",
        "ingest manifest.csv --out i.pwd",
        "trainer.datasets.ingest",
        "ingest('manifest.csv', 'i.pwd')",
    )
    yield Job(
        f"`classify`, {record}",
        "classify m.pwm r.csv",
        "trainer.classification",
        "classify('m.pwm', read_record('r.csv'))",
    )
    yield Job(f"`classify --report`, {record}", "classify m.pwm r.csv --report r.html")
    yield Job(
        f"`replay`, {record}",
        "replay r.csv --emulate micropython --model m.pwm",
        "host_tools.replay.session",
        "list(replay(['r.csv'], emulator='micropython', model='m.pwm'))",
    )


def fixed_jobs(folder: Path) -> Iterator[Job]:
    yield Job("`--help`", "--help")
    for target in ("micropython", "c"):
        call = f"export('m.pwm', '{target}', '{target}')"
        yield Job(f"`export`, {target}", f"export m.pwm --target {target} --out {target}", "codegen.export", call)
    with VirtualBoard(folder / "board", "adxl355").powered() as port:
        call = f"flash('m.pwm', '{port}')"
        yield Job("`flash`, virtual board", f"flash m.pwm --port {port}", "host_tools.deploy.flashing", call)
        for action in ("status", "selftest", "events", "acknowledge"):
            yield Job(f"`node {action}`", f"node {action} --port {port}")
    yield Job("`demo`", "demo", "host_tools.demo", "demo('demo')")


def report(jobs: Iterator[Job], folder: Path, functions: bool) -> None:
    for job in jobs:
        wall_s, peak_mb, _ = run([str(Path(sys.executable).with_name("pierwatch")), *job.command.split()], folder)
        function_s = f"{time_function(job, folder):.2f}" if job.call and functions else ""
        print(f"| {job.title} | {wall_s:.2f} | {peak_mb:.0f} | {function_s} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["small", "usual"])
    parser.add_argument("--commands-only", action="store_true", help="leave out the Python functions")
    arguments = parser.parse_args()
    print("| Job | Command, s | Peak MB | Python function, s |\n| --- | --- | --- | --- |")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            report(sized_jobs(folder, *SIZES[size]), folder, not arguments.commands_only)
            if size == "small":
                report(fixed_jobs(folder), folder, not arguments.commands_only)


if __name__ == "__main__":
    main()
