import csv
import importlib.util
from itertools import groupby

import numpy as np
import pytest

from pierwatch.host_tools.inspection import inspect_file
from pierwatch.trainer.records.motions import read_ground_motions
from pierwatch.trainer.records.reading import ReadOptions, find_records, read_record, read_traces
from tests.records.samples import G, refusal
from tests.support import require_tool


def listed(path):
    with path.open() as stream:
        return list(csv.DictReader(stream))


def test_every_format_sample(real_data):
    require_tool(importlib.util.find_spec("obspy"), "ObsPy")
    for name, group in groupby(listed(real_data / "formats" / "expected.csv"), lambda row: row["file"]):
        path, rows = real_data / "formats" / name, list(group)
        units = rows[0]["units"]
        if units == "not stated":
            assert "--units" in refusal(path, inspect_file)
        channels = inspect_file(path, ReadOptions(units="m/s2" if units == "not stated" else None))["channels"]
        for row, channel in zip(rows, channels, strict=True):
            assert (channel["samples"], channel["dt_s"]) == (int(row["npts"]), float(row["dt_s"])), name
            if units == "counts":
                assert np.abs(read_traces(path)[0].channel.samples).max() == abs(float(row["data_peak"]))
                peak_m_s2 = float(row["note"].split()[-2])
            else:
                peak_m_s2 = abs(float(row["data_peak"])) * {"g": G, "cm/s^2": 0.01, "not stated": 1}[units]
            assert channel["peak_m_s2"] == pytest.approx(peak_m_s2, rel=1e-5), name


def test_every_bridge_channel(real_data):
    folder = real_data / "bridge-records"
    found = {(source, c["number"]): c for source in find_records([folder]) for c in inspect_file(source)["channels"]}
    rows = listed(folder / "channels.csv")
    assert len(found) == len(rows)
    for row in rows:
        channel = found[str(folder / row["archive"]), int(row["station_channel"])]
        assert (channel["samples"], channel["dt_s"]) == (int(row["npts"]), float(row["dt_s"]))
        assert (channel["direction"], channel["location"]) == (row["direction"], row["location"])
        assert channel["peak_m_s2"] == pytest.approx(abs(float(row["data_peak_cm_s2"])) / 100)


def test_channels_of_two_rates_and_lengths_make_a_record(real_data):
    meloland = real_data / "bridge-records" / "imperialvalley79_ce01336p.zip"
    record = read_record(meloland, ReadOptions((15, 24, 8, 7)))
    assert (record.dt_s, len(record.acceleration_m_s2)) == (0.01, 2276)
    np.testing.assert_allclose(np.abs(record.acceleration_m_s2).max(axis=0), [3.05, 2.93, 3.86, 4.84], rtol=0.01)


def test_ground_motions_read_alike_with_and_without_their_index(real_data, tmp_path):
    folder = real_data / "ground-motions"
    for path in folder.glob("*.AT2"):
        (tmp_path / path.name).symlink_to(path)
    indexed, loose = read_ground_motions(folder), read_ground_motions(tmp_path)
    for row, motion, other in zip(listed(folder / "index.csv"), indexed, loose, strict=True):
        assert (motion.name, motion.earthquake) == (other.name, other.earthquake)
        np.testing.assert_array_equal(motion.acceleration_m_s2, other.acceleration_m_s2)
        assert motion.dt_s == float(row["dt_s"])
        assert len(motion.acceleration_m_s2) == max(int(row["npts_1"]), int(row["npts_2"]))
        assert np.abs(motion.acceleration_m_s2).max() / G == pytest.approx(float(row["pga_g"]), abs=1e-4)
    earthquakes = [motion.earthquake for motion in loose]
    assert earthquakes.count("Chi-Chi Taiwan 1999") == 18
    assert {"Imperial Valley 1940", "Imperial Valley 1979"} <= set(earthquakes)
