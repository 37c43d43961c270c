import numpy as np
import pytest

from pierwatch.trainer.errors import PierwatchError
from pierwatch.trainer.records.earthquakes import earthquake_key
from pierwatch.trainer.records.motions import read_ground_motions
from tests.records.samples import VALUES_G, G, at2, rows, table, write

X_G, Y_G = VALUES_G[:, 0], VALUES_G[:, 1]


def write_pair(folder, stem, title="Testville-02, 3/4/1995, Old Mill", directions=("000", "090")):
    for direction, values_g in zip(directions, (X_G, Y_G[:-30]), strict=True):
        write(folder / f"{stem}{direction}.AT2", at2(values_g, direction, title))


def test_pairs_come_from_headers_and_other_files_are_passed_over(tmp_path):
    write_pair(tmp_path, "RSN10_MILL")
    write_pair(tmp_path / "older", "RSN9_BARN", "TESTVILLE AFTERSHOCK 03/09/95 1757, BARN")
    write(tmp_path / "RSN10_MILL-UP.AT2", at2(X_G, "UP"))
    write(tmp_path / "RSN10_MILL000.VT2", at2(X_G).replace("ACCELERATION", "VELOCITY"))
    barn, mill = read_ground_motions(tmp_path)
    assert (barn.name, mill.name) == ("RSN9_BARN", "RSN10_MILL")
    assert barn.earthquake == mill.earthquake == "Testville 1995"
    expected_g = np.column_stack([X_G, np.where(np.arange(400) < 370, Y_G, 0)])
    np.testing.assert_allclose(mill.acceleration_m_s2, expected_g * G, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "year", "key"),
    [
        ("Chi-Chi, Taiwan", 1999, "Chi-Chi Taiwan 1999"),
        ("Chi-Chi Taiwan-03", 1999, "Chi-Chi Taiwan 1999"),
        ("Chi-Chi, Taiwan (aftershock 2)", 1999, "Chi-Chi Taiwan 1999"),
        ("Imperial Valley-02", 1940, "Imperial Valley 1940"),
        ("NORTHRIDGE EQ", 1994, "NORTHRIDGE 1994"),
        ("Kobe 1995", 1995, "Kobe 1995"),
        ("EQ-01", None, "EQ-01"),
    ],
)
def test_earthquake_keys(name, year, key):
    assert earthquake_key(name, year) == key


@pytest.mark.parametrize(("directions", "cause"), [(("000", "UP"), "vertical"), (("000", "180"), "right angles")])
def test_pairs_that_are_not_horizontal_and_square_are_refused(tmp_path, directions, cause):
    write_pair(tmp_path, "A", directions=directions)
    with pytest.raises(PierwatchError, match=cause):
        read_ground_motions(tmp_path)


def test_a_lone_or_empty_file_is_never_skipped(tmp_path):
    with pytest.raises(PierwatchError, match="no ground motions"):
        read_ground_motions(tmp_path)
    write_pair(tmp_path, "RSN1_A")
    write(tmp_path / "RSN2_B000.AT2", at2(X_G))
    with pytest.raises(PierwatchError, match=r"RSN2_B000.*1 horizontal"):
        read_ground_motions(tmp_path)
    write(tmp_path / "RSN2_B000.AT2", "")
    with pytest.raises(PierwatchError, match="empty"):
        read_ground_motions(tmp_path)


def test_tables_need_units_and_lose_their_offset(tmp_path):
    write_pair(tmp_path, "A")
    write(tmp_path / "mine.csv", table(rows(values_g=VALUES_G[:, :3] * G + 0.5, header=["t", "x", "y", "z"])))
    with pytest.raises(PierwatchError, match="--units"):
        read_ground_motions(tmp_path)
    peer, mine = read_ground_motions(tmp_path, "m/s2")
    np.testing.assert_allclose(mine.acceleration_m_s2, VALUES_G[:, :2] * G, atol=1e-3)
    np.testing.assert_allclose(peer.acceleration_m_s2[:, 0], X_G * G, atol=1e-6)


def test_an_index_chooses_pairs_and_groups(tmp_path):
    write_pair(tmp_path, "A")
    write_pair(tmp_path, "Unlisted")
    write(tmp_path / "1.txt", table([[f"{value}"] for value in X_G]))
    write(tmp_path / "2.txt", table([[f"{value}"] for value in Y_G]))
    index = "Suite\n\nEarthquake;File 2;FILE_1;year;dt_s\n"
    index += "Quake-03;a000.at2;A090.AT2;;\nquake;2.txt;1.txt;1995;0,02\n"
    write(tmp_path / "Index.csv", index)
    bare, peer = read_ground_motions(tmp_path, "g")
    assert (bare.dt_s, peer.dt_s, bare.earthquake) == (0.02, 0.01, peer.earthquake)
    np.testing.assert_allclose(peer.acceleration_m_s2[:, 1], X_G * G, atol=1e-6)

    write(tmp_path / "Index.csv", index + "Q;gone.AT2;A000.AT2;;\nQ;A000.AT2;A000.AT2;;\n")
    with pytest.raises(PierwatchError, match=r"line 6: .*gone.*line 7: .*both"):
        read_ground_motions(tmp_path, "g")
