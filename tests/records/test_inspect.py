import json

from pierwatch.host_tools.inspection import inspect_file
from pierwatch.trainer.model.file import load_model
from tests.records.samples import VALUES_G, rows, table, write, write_past_size_limit
from tests.support import assert_refused, pierwatch


def test_a_model_is_known_by_its_content(model_path, tmp_path):
    result = pierwatch("inspect", write(tmp_path / "download", model_path.read_bytes()), "--json")
    assert result.returncode == 0, result.stderr
    summary = json.loads(result.stdout)
    assert (summary["kind"], summary["node_bytes"]) == ("model", load_model(model_path).node_bytes)
    assert_refused(pierwatch("inspect", write(tmp_path / "cut.pwm", model_path.read_bytes()[:500])), "cut.pwm")


def test_a_dataset_may_be_larger_than_any_record(dataset_path, tmp_path):
    large = write_past_size_limit(tmp_path / "large.pwd")
    with large.open("ab") as stream:  # a zip is found from its end
        stream.write(dataset_path.read_bytes())
    assert inspect_file(large) == inspect_file(dataset_path) | {"file": str(large)}


def test_record_options_reach_the_reader_and_names_stay_text(tmp_path):
    path = write(tmp_path / "a.csv", table(rows(header=["t", "=a", "b\x1b[2J", "c", "d"])))
    assert_refused(pierwatch("inspect", path), "--units")
    assert "b\\x1b[2J" in pierwatch("inspect", path, "--units", "g").stdout
    result = pierwatch("inspect", path, "--units", "m/s2", "--channels", "d, c,3,=a", "--json")
    first, *_, last = json.loads(result.stdout)["channels"]
    assert (first["role"], first["peak_m_s2"]) == ("ground_x", abs(VALUES_G[:, 3]).max())
    assert (last["role"], last["name"]) == ("top_y", "=a")
