import pytest

from pierwatch.trainer.errors import PierwatchError
from pierwatch.trainer.simulation.analysis import build_engine
from pierwatch.trainer.simulation.bridge import SHIPPED_FOLDER, Mesh, load_bridge

TEXT = (SHIPPED_FOLDER / "B-II.toml").read_text()


def test_a_file_typed_in_capitals_on_windows_equals_the_shipped_bridge(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(TEXT.upper(), encoding="utf-8-sig", newline="\r\n")
    assert load_bridge(path) == load_bridge("b-ii")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("height_m = 6.71", "height_m = 6710", "columns.height_m: .* 100"),
        ("height_m = 6.71", "hieght_m = 6.71", "columns.height_m: missing; columns.hieght_m: unknown key"),
        ("height_m = 6.71", "height_m = nan", "finite"),
        ("height_m = 6.71", "height_m = true", "valid number"),
        ("height_m = 6.71", "height_m = 6,71", "not TOML.*line"),
        ("steel_ratio = 0.0195", "steel_ratio = 1.95", "steel_ratio"),
        ("[47.19, 44.19]", "[47.19, 44.19, 30]", "spans_m: .* at most 2"),
        ("[47.19, 44.19]", "[47190, 44.19]", r"spans_m.0: .* 300$"),
        ("[-5.5, 5.5]", "[5.0, 5.5]", "less than a diameter"),
        ("[-5.5, 5.5]", "[-15, 5.5]", "outside deck.width_m"),
        ("core_radius_m = 0.79", "core_radius_m = 0.9", "core_radius_m < diameter_m / 2"),
        ("residual_strain = 0.05", "residual_strain = 0.001", "must exceed peak_strain"),
        ("[6800, 9500, 475]", "[9500, 6800, 475]", "yield, peak, residual"),
        ("height_m = 6.71", "height_m = 6.71\nHeight_m = 7", "given twice"),
        ("format = 1", "format = 2", "format"),
    ],
)
def test_a_wrong_value_is_named(tmp_path, right, wrong, cause):
    path = tmp_path / "mine.toml"
    path.write_text(TEXT.replace(right, wrong))
    with pytest.raises(PierwatchError, match=cause) as refusal:
        load_bridge(path)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("engine", ["fast", "opensees"], indirect=True)
@pytest.mark.parametrize(
    "columns", [{"height_m": 95.0}, {"diameter_m": 0.3, "core_radius_m": 0.1, "bar_radius_m": 0.1}]
)
def test_columns_that_buckle_or_crush_under_gravity_are_refused(engine, columns):
    bridge = load_bridge("B-I")
    weak = bridge.model_copy(update={"columns": bridge.columns.model_copy(update=columns)})
    with pytest.raises(PierwatchError, match="does not stand"):
        build_engine(weak, engine)


@pytest.mark.parametrize(
    ("name", "first_s", "transverse_mode", "transverse_s"),
    [("A-I", 0.535, 1, 0.43), ("A-II", 0.53, 2, 0.32), ("B-I", 0.97, 1, 0.46), ("B-II", 0.97, 3, 0.34)],
)
def test_periods_agree_with_a_separately_built_fine_model(name, first_s, transverse_mode, transverse_s):
    bridge = load_bridge(name)
    fine = bridge.model_copy(update={"mesh": Mesh(elements_per_span=10, wedges=36, core_rings=10)})
    periods_s = build_engine(fine).periods_s
    assert periods_s[[0, transverse_mode]] == pytest.approx([first_s, transverse_s], rel=0.025)
    assert build_engine(bridge).periods_s[:4] == pytest.approx(periods_s[:4], rel=0.04)
