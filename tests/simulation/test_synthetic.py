import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid

from benchmarks.simulation_motions import measures
from pierwatch.trainer.records.motions import read_ground_motions
from pierwatch.trainer.simulation.synthetic import generate_motions


@given(seed=st.integers(0, 2**32), longest_s=st.floats(10, 300))
def test_a_motion_starts_and_ends_at_rest_where_it_began(seed, longest_s):
    [motion] = generate_motions(1, seed, longest_s)
    history = motion.acceleration_m_s2.astype(float)
    assert 10 <= len(history) * motion.dt_s <= longest_s + motion.dt_s
    for _ in range(3):
        assert np.abs(history[[0, -1]]).max() < 0.01 * np.abs(history).max()
        history = cumulative_trapezoid(history, dx=motion.dt_s, axis=0, initial=0)


def test_a_motion_depends_only_on_the_seed_and_its_number():
    few, more, other = generate_motions(2, seed=1), generate_motions(3, seed=1), generate_motions(3, seed=2)
    np.testing.assert_array_equal(few[1].acceleration_m_s2, more[1].acceleration_m_s2)
    assert len({motion.earthquake for motion in more + other}) == 6
    assert len({motion.acceleration_m_s2.tobytes() for motion in more + other}) == 6


def test_generated_motions_cover_the_recorded_ones(real_data):
    generated, recorded = (
        np.array([list(measures(motion).values()) for motion in motions])
        for motions in (generate_motions(200, seed=3), read_ground_motions(real_data / "ground-motions"))
    )
    covered = (generated.min(axis=0) <= recorded) & (recorded <= generated.max(axis=0))
    assert covered.mean(axis=0).min() >= 0.95
    np.testing.assert_allclose(np.median(generated, axis=0), np.median(recorded, axis=0), rtol=0.35)
