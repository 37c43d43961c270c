import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pierwatch.trainer.errors import PierwatchError
from pierwatch.trainer.records.reading import read_traces
from tests.records.samples import AGENCY_WRITERS, DT_S, VALUES_G, G, at2, cosmos, esm, refusal, smc, v2, write

CHANNEL_G = VALUES_G[:, 0]
every_format = pytest.mark.parametrize("form", AGENCY_WRITERS)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("agency") / "download"


def read_g(path):
    (trace,) = read_traces(path)
    assert trace.dt_s == DT_S
    return trace.channel.samples * trace.unit_m_s2 / G


@every_format
@given(
    seed=st.integers(0, 1000),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_values_survive_even_where_numbers_run_together(path, form, seed, line_end, mark):
    values_g = np.random.default_rng(seed).uniform(-0.99, 0.99, 400)
    write(path, mark + AGENCY_WRITERS[form](values_g).replace("\n", line_end))
    np.testing.assert_allclose(read_g(path), values_g, atol=6e-5)


@every_format
@given(kept=st.floats(0, 0.98))
def test_a_file_cut_anywhere_is_refused(path, form, kept):
    text = AGENCY_WRITERS[form](CHANNEL_G)
    refusal(write(path, text[: int(kept * len(text))]), read_traces)


@pytest.mark.parametrize("writer", [at2, esm, smc])
def test_a_file_cut_inside_its_last_number_is_refused(path, writer):
    assert "cut off" in refusal(write(path, writer(CHANNEL_G + 0.1)[:-5]), read_traces)


@every_format
@given(at=st.integers(0, 1500), length=st.integers(0, 9), junk=st.text("0123456789-.eEN \n/:,\0", max_size=9))
def test_damage_never_crashes_the_reader(path, form, at, length, junk):
    text = AGENCY_WRITERS[form](CHANNEL_G)
    with contextlib.suppress(PierwatchError):
        for trace in read_traces(write(path, text[:at] + junk + text[at + length :])):
            assert np.isfinite(trace.channel.samples).all()


@every_format
def test_nan_is_refused(path, form):
    values_g = np.where(np.arange(400) == 100, np.nan, CHANNEL_G)
    assert "NaN" in refusal(write(path, AGENCY_WRITERS[form](values_g)), read_traces)


@pytest.mark.parametrize(
    "text",
    [
        at2(CHANNEL_G).replace("ACCELERATION", "VELOCITY").replace("OF G", "OF CM/S"),
        cosmos(CHANNEL_G, quantity=2),
        smc(CHANNEL_G, "3 VELOCITY"),
        esm(CHANNEL_G, "VELOCITY"),
        esm(CHANNEL_G, "ACCELERATION RESPONSE SPECTRUM"),
    ],
    ids=["peer", "cosmos", "smc", "esm", "esm-spectrum"],
)
def test_other_quantities_are_refused(path, text):
    assert "not acceleration" in refusal(write(path, text), read_traces, units="g")


@pytest.mark.parametrize("writer", [at2, v2, cosmos, smc, esm])
def test_more_samples_than_stated_are_refused(path, writer):
    text = writer(CHANNEL_G + 0.1).replace(" 400", " 320")
    assert "320" in refusal(write(path, text), read_traces)


def test_a_stated_count_past_the_limit_is_refused(path):
    assert "limit" in refusal(write(path, at2(CHANNEL_G).replace("= 400", "= 999999999999")), read_traces)


def test_peer_units_come_from_the_header(path):
    text = at2(CHANNEL_G * G * 100)
    np.testing.assert_allclose(read_g(write(path, text.replace("OF G", "OF CM/S/S"))), CHANNEL_G, atol=1e-6)
    assert "--units" in refusal(write(path, text.replace(" IN UNITS OF G", "")), read_traces)


def test_cosmos_velocity_sections_are_passed_over(path):
    write(path, cosmos(CHANNEL_G) + cosmos(CHANNEL_G * 2, quantity=2))
    np.testing.assert_allclose(read_g(path), CHANNEL_G, atol=1e-6)
