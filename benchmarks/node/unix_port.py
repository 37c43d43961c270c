"""CPU time of the MicroPython runtime, and of plain floats, on the unix port."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from pierwatch import firmware
from pierwatch.host_tools.emulators.unix_port import find_micropython

from .workload import ETAS, Costs, Workload


def measure(work: Workload) -> Costs:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, model in ("model", work.model), ("exact", work.exact):
            for table, words in model.arrays.items():
                (folder / f"{name}.{table}").write_bytes(words.tobytes())
        work.lead_in.tofile(folder / "lead_in")
        work.shaking.tofile(folder / "shaking")
        work.shaking_m_s2.astype(np.float32).tofile(folder / "shaking_m_s2")
        (folder / "work.json").write_text(json.dumps(_describe(work)))
        # Room for the peer's floats, and as much again, so that it does not spend its time collecting garbage.
        heap_bytes = (4 << 20) + 100 * (work.shaking.size + sum(svm.centres.size for svm in work.svms))
        printed = subprocess.check_output(
            [
                find_micropython(),
                "-X",
                f"heapsize={heap_bytes}",
                Path(__file__).with_name("on_micropython.py"),
            ],
            cwd=folder,
            env=os.environ | {"MICROPYPATH": firmware.__path__[0]},
        )
    result = json.loads(printed)
    return Costs(**result["best_ns"], intensity_error=work.intensity_error(np.array(result["features"])))


def _describe(work: Workload) -> dict[str, Any]:
    return {
        "runtime_version": work.model.tables.RUNTIME_VERSION,
        "typecodes": {table: words.typecode for table, words in work.model.arrays.items()},
        "etas": ETAS,
        "eta_table": work.eta_table.tolist(),
        "events": [(event.features, event.peaks) for event in work.events],
        "svms": [
            {
                "intercept": svm.intercepts.item(),
                "gamma": svm.gamma,
                "coefficients": svm.coefficients.ravel().tolist(),
                "vectors": (svm.centres / svm.scales).tolist(),
                "inputs": [(work.svm_inputs(event) / svm.scales).tolist() for event in work.events],
            }
            for svm in work.svms
        ],
    }
